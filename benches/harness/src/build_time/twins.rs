//! The text of the two programs. Each processor moves one fragment's value at the next one's rate.

use std::path::Path;

const TYPES: usize = 50;

/// The parts in which the two programs differ. In them `{n}` is a number, `{next}` the one after it.
pub(super) struct Twin {
    pub(super) library: &'static str,
    dependency: &'static str,
    prelude: &'static str,
    derive: &'static str,
    processor: &'static str,
    start: &'static str,
    add: &'static str,
    finish: &'static str,
    tick: &'static str,
    values: &'static str,
}

pub(super) const TWINS: [Twin; 2] = [
    Twin {
        library: "mass",
        dependency: "mass = { path = {mass} }",
        prelude: "use mass::prelude::*;",
        derive: "Fragment",
        processor: "#[processor]
fn p{n}(own: &mut F{n}, other: &F{next}) {
    own.value += other.rate * {factor};
}",
        start: "let builder = Simulation::builder().threads(1);",
        add: "let builder = builder.add::<p{n}>();",
        finish: "let mut sim = builder.build().unwrap();
    sim.world_mut().spawn_batch(entities);",
        tick: "sim.tick(1.0).unwrap()",
        values: "sim.world().query::<&F{n}>().iter()",
    },
    Twin {
        library: "bevy_ecs",
        dependency: r#"bevy_ecs = { version = "0.20", default-features = false, features = ["std", "multi_threaded", "async_executor"] }"#,
        prelude: "use bevy_ecs::prelude::*;",
        derive: "Component",
        processor: "fn p{n}(mut query: Query<(&mut F{n}, &F{next})>) {
    for (mut own, other) in &mut query {
        own.value += other.rate * {factor};
    }
}",
        start: "let mut schedule = Schedule::default();
    schedule.set_executor(bevy_ecs::schedule::SingleThreadedExecutor::new());",
        add: "schedule.add_systems(p{n});",
        finish: "let mut world = World::new();
    world.spawn_batch(entities);",
        tick: "schedule.run(&mut world)",
        values: "world.query::<&F{n}>().iter(&world)",
    },
];

impl Twin {
    pub(super) fn manifest(&self, mass: &Path) -> String {
        let dependency = self.dependency.replace("{mass}", &format!("{mass:?}"));
        format!(
            "[package]\nname = \"twin\"\nedition = \"2024\"\n\n[dependencies]\n{dependency}\n\n[workspace]\n"
        )
    }

    /// Each value of `edit` gives the first processor another body.
    pub(super) fn source(&self, edit: u32) -> String {
        let Self { prelude, derive, processor, start, add, finish, tick, values, .. } = self;
        let fill = |template: &str, n: usize| {
            let factor = if n == 0 { 1 + edit } else { 1 };
            let text =
                template.replace("{n}", &n.to_string()).replace("{factor}", &format!("{factor}.5"));
            text.replace("{next}", &((n + 1) % TYPES).to_string())
        };
        let each = |template: &str| (0..TYPES).map(|n| fill(template, n)).collect::<Vec<_>>();

        let fragment = format!("#[derive({derive})]\nstruct F{{n}} {{ value: f32, rate: f32 }}");
        let items = each(&format!("{fragment}\n\n{processor}")).join("\n\n");
        let fields = each("F{n} { value: start as f32, rate: {n}.0 }");
        let bundle = fields
            .chunks(10)
            .map(|ten| format!("({})", ten.join(", ")))
            .collect::<Vec<_>>()
            .join(", ");
        let adds = each(add).join("\n    ");
        let sums =
            each(&format!("for one in {values} {{ checksum += u64::from(one.value.to_bits()); }}"))
                .join("\n    ");
        format!(
            "{prelude}

{items}

fn main() {{
    let count = 10_000;
    let entities = (0..count).map(|start| ({bundle}));
    {start}
    {adds}
    {finish}
    let mut ticks = [0; 11].map(|_| {{
        let start = std::time::Instant::now();
        {tick};
        start.elapsed()
    }});
    ticks.sort();
    let mut checksum = 0;
    {sums}
    println!(\"{{}} {{checksum}}\", ticks[5].as_nanos() as f64 / f64::from(count * {TYPES}));
}}
"
        )
    }
}
