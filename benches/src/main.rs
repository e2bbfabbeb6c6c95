//! Mass beside its peers: `cargo run --release --manifest-path benches/Cargo.toml -- --help`.

mod allocations;
mod cases;
mod checkpoints;
mod in_place;
mod scaling;
mod shared_memory;
mod templates;
mod threads;

workloads::declare_fragments!(mass::Fragment);

fn main() -> anyhow::Result<()> {
    let mut libraries = vec![cases::MASS];
    #[cfg(feature = "peers")]
    libraries.extend(peers::PEERS);
    libraries.push(floor::FLOOR);
    let studies = vec![
        scaling::STUDY,
        cliffs::STUDY,
        threads::STUDY,
        allocations::STUDY,
        shared_memory::STUDY,
        templates::STUDY,
        checkpoints::STUDY,
        in_place::TOGGLES,
        in_place::TRACKED,
        crowds::STUDY,
        city::STUDY,
        city::TRAFFIC,
    ];
    harness::main(&harness::Suite { libraries, studies, probes: shared_memory::PROBES.to_vec() })
}
