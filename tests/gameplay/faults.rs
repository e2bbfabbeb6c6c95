//! What is said about a config that is wrong.

use mass_gameplay::limits;
use mass_gameplay::prelude::*;

use crate::cast::*;

fn faults_of(config: &str) -> Vec<String> {
    let all = faults(catalog().config_toml("it", config));
    all.iter().map(|fault| fault.trim_start_matches("config `it`:").to_owned()).collect()
}

#[test]
fn every_fault_comes_at_once_with_its_line_and_the_nearest_name() {
    let config = "wlaker = true
        [soldier]
        taem = 1
        alarm = 1.5
        [assorted]
        Amred = true
        Job = 'idel'
        Purse = { coins = -1, debt = nan }";
    assert_eq!(
        faults_of(config),
        [
            "1: unknown trait `wlaker`; did you mean `walker`?",
            "3: `soldier`: unknown field `taem`; did you mean `team`?",
            "4: `soldier.alarm`: expected a whole number, found 1.5",
            "6: `assorted`: unknown registered fragment or tag `Amred`; did you mean `Armed`?",
            "7: `assorted.Job`: unknown choice `idel`; did you mean `idle`?",
            "8: `assorted.Purse.coins`: expected zero or more, found -1",
            "8: `assorted.Purse.debt`: expected a finite number, found NaN",
        ]
    );
}

#[test]
fn a_missing_requirement_names_what_would_supply_it_even_beside_other_faults() {
    assert_eq!(
        faults_of("\n[soldier]\nalarm = 1"),
        [
            "2: `soldier` requires `Speed`, which `it` lacks; add the trait `walker` or `assorted.Speed`",
            "2: `soldier`: the field `team` is missing",
        ]
    );
}

#[test]
fn a_faulty_trait_still_meets_requirements_and_clashes_with_nothing() {
    assert_eq!(
        faults_of("walker.speed = 'fast'\nsoldier.team = 1\nassorted.Speed = 7"),
        ["1: `walker.speed`: expected a number, found the text \"fast\""]
    );
}

#[test]
fn two_traits_may_not_set_one_fragment_differently() {
    assert_eq!(
        faults_of("assorted.Speed = 2\nwalker.speed = 1"),
        [
            "2: in `it`, `walker` sets `Speed` to Speed(1.0), but `assorted` (config `it`:1) sets it to Speed(2.0); leave it to one of them"
        ]
    );
    assert!(
        faults_of("assorted.Speed = 1\nwalker.speed.between = [1, 2]")[0].contains("a drawn value")
    );
}

#[test]
fn senseless_numbers_and_draws_are_refused() {
    for (speed, cause) in [
        ("-1", "must be zero or more, not -1"),
        ("inf", "expected a finite number"),
        ("1e39", "expected a number within 3.4e38"),
        ("1e999", "expected a finite number"),
        ("{ between = [-1, 1] }", "must be zero or more, not -1"),
        ("{ between = [2, 1] }", "lower end first"),
        ("{ between = [1] }", "expected a list of 2, found a list of 1"),
        ("{ betwen = [1, 2] }", "did you mean `between`?"),
        ("{ one_of = [] }", "needs a row"),
        ("{ one_of = [{ value = 1, weight = -1 }] }", "zero or more"),
        ("{ one_of = [{ value = 1, wieght = 1 }] }", "did you mean `weight`?"),
        ("{ min = 1, max = 2 }", "between"),
    ] {
        let faults = faults_of(&format!("walker.speed = {speed}"));
        assert!(faults.len() == 1 && faults[0].contains(cause), "{speed}: {faults:?}");
    }
}

#[test]
fn every_outcome_of_an_assorted_draw_is_checked() {
    for (entry, cause) in [
        ("Purse.coins.between = [1, 2.5]", "expected a whole number, found 2.5"),
        ("Purse.coins.between = [3, 2]", "lower end first"),
        ("Speed.between = [0, inf]", "expected a finite number"),
        ("Job.one_of = [{ value = 'idle' }, { value = 'idle' }, { value = 'king' }]", "`king`"),
        ("Name.between = ['a', 'b']", "use `one_of`"),
        ("Team.between = [1, 2]", "cannot be drawn"),
        ("Armed = 1", "expected true or false"),
        ("Speed = true", "expected a number"),
    ] {
        let faults = faults_of(&format!("assorted.{entry}"));
        assert!(faults.len() == 1 && faults[0].contains(cause), "{entry}: {faults:?}");
    }
}

#[test]
fn an_inherited_fault_is_reported_once_in_the_parents_file() {
    let family = catalog()
        .config_toml("old", "abstract = true\nwalker.speed = -1")
        .config_toml("a", "parent = 'old'")
        .config_toml("b", "parent = 'old'");
    assert_eq!(faults(family), ["config `old`:2: `walker.speed`: must be zero or more, not -1"]);
}

#[test]
fn a_parent_cycle_is_reported_once_with_its_chain() {
    let family = catalog()
        .config_toml("a", "parent = 'b'")
        .config_toml("b", "parent = 'c'")
        .config_toml("c", "parent = 'a'")
        .config_toml("outside", "parent = 'b'");
    assert_eq!(
        faults(family),
        ["config `a`:1: the parents form a cycle: `a` -> `b` -> `c` -> `a`"]
    );
    assert_eq!(faults_of("parent = 'it'"), ["1: the parents form a cycle: `it` -> `it`"]);
}

#[test]
fn an_unknown_or_broken_parent_causes_no_further_faults() {
    let family = catalog()
        .config_toml("villager", "walker = [")
        .config_toml("a", "parent = 'villager'\nsoldier.alarm = 1")
        .config_toml("b", "parent = 'vilager'\nsoldier.alarm = 1");
    let faults = faults(family);
    assert_eq!(faults.len(), 2, "{faults:?}");
    assert_eq!(
        faults[0],
        "config `b`:1: unknown parent config `vilager`; did you mean `villager`?"
    );
    assert!(faults[1].starts_with("config `villager`:1: this is not TOML"));
}

#[test]
fn ancestors_are_limited() {
    let line = |length: usize| {
        let child = |catalog: Catalog, n: usize| {
            catalog.config(EntityConfig::new(&n.to_string()).parent(&(n - 1).to_string()))
        };
        (1..=length).fold(catalog().config(EntityConfig::new("0")), child)
    };
    assert!(line(limits::PARENTS).build().is_ok());
    assert_eq!(faults(line(limits::PARENTS + 1)), ["config `65`: `65` has more than 64 ancestors"]);
}

#[test]
fn a_config_in_rust_is_checked_like_a_file() {
    let config = EntityConfig::new("it").with(Walker { speed: f32::NAN.into() });
    let faults = faults(catalog().config(config));
    assert!(faults.len() == 1 && faults[0].ends_with("expected a finite number, found NaN"));
}

#[test]
fn a_name_cannot_be_given_twice() {
    #[derive(serde::Deserialize)]
    struct Impostor;
    impl EntityTrait for Impostor {
        const NAME: &str = "walker";
        fn build(&self, _: &mut TemplateBuilder) {}
    }
    let twice = catalog().entity_trait::<Impostor>().config_toml("a", "").config_toml("a", "");
    assert_eq!(
        faults(twice),
        [
            "catalog: the trait name `walker` is taken; choose another",
            "config `a`: there is a config named `a` already: config `a`"
        ]
    );
}

#[test]
fn a_flood_of_faults_is_cut_short_and_says_so() {
    let config: String = (0..5000).map(|n| format!("walker.x{n} = 1\nt{n} = true\n")).collect();
    let faults = catalog().config_toml("it", &config).build().unwrap_err();
    assert_eq!(faults.list().len(), limits::FAULTS);
    assert!(faults.to_string().starts_with("the first 200 faults:"));
}

#[test]
fn deep_nesting_is_refused_without_overflowing_the_stack() {
    assert!(faults_of(&format!("walker = {}", "[".repeat(100_000)))[0].contains("64 deep"));
    assert!(faults_of(&format!("{}b = 1", "a.".repeat(100_000)))[0].contains("64 deep"));
}

#[test]
fn a_spawners_faults_all_come_at_once() {
    let spawner = "count = 20_000_000
        per_frame = 0
        sede = 1
        [configs]
        famer = 1
        ghost = -1
        [[generators]]
        gird = { size = [1, 1], spacing = 1 }
        [[generators]]
        proportion = -2
        circle = { radius = -1, spacing = 0 }
        rules = [{ distance_to_tag = 'Wel', min = 2, max = 1 }]";
    let all = catalog().config_toml("farmer", "transform = true").config_toml("ghost", "");
    let faults = faults(all.spawner_toml("s", spawner));
    let faults: Vec<_> = faults.iter().map(|it| it.trim_start_matches("spawner `s`:")).collect();
    assert_eq!(
        faults,
        [
            "1: `count`: must be at most 10000000",
            "2: `per_frame`: must be more than zero",
            "3: unknown field `sede`; did you mean `seed`?",
            "5: `configs.famer`: unknown spawnable config `famer`; did you mean `farmer`?",
            "6: `configs.ghost`: must be zero or more, not -1",
            "6: `configs.ghost`: the config has no `Transform` to place it by; add the trait `transform`",
            "8: `generators.0`: unknown generator or field `gird`; did you mean `grid`?",
            "10: `generators.1.proportion`: must be zero or more, not -2",
            "11: `generators.1.circle.radius`: must be zero or more, not -1",
            "11: `generators.1.circle.spacing`: must be more than zero, not 0",
            "12: `generators.1.rules.0.distance_to_tag`: unknown registered tag `Wel`; did you mean `Well`?",
            "12: `generators.1.rules.0.min`: must not be more than `max`",
        ]
    );
}

#[test]
fn a_type_that_refuses_made_up_values_hides_no_later_fault() {
    #[derive(serde::Deserialize)]
    struct Homed {
        #[serde(rename = "address")]
        _address: std::net::Ipv4Addr,
        #[serde(rename = "rooms")]
        _rooms: u8,
    }
    impl EntityTrait for Homed {
        const NAME: &str = "homed";
        fn build(&self, _: &mut TemplateBuilder) {}
    }
    let all =
        catalog().entity_trait::<Homed>().config_toml("it", "[homed]\naddress = 1\nrooms = -1");
    let faults =
        all.query_toml("q", "places = [\n[1],\n[1, 2],\n['a', 2],\n[]]").build().unwrap_err();
    let lines: Vec<_> = faults.list().iter().map(|fault| fault.line().unwrap()).collect();
    assert_eq!(lines, [2, 3, 2, 4, 5], "{faults}");
}

#[test]
fn faults_deep_in_a_long_list_keep_their_rows_and_lines() {
    let sound = "[1, 2],\n".repeat(2000);
    let query = format!("places = [\n{sound}[1],\n{sound}[1, 'a'],\n{sound}]");
    let faults = faults(catalog().query_toml("q", &query));
    assert_eq!(faults.len(), 2, "{faults:?}");
    assert!(faults[0].starts_with("query `q`:2002: `places.2000`"), "{faults:?}");
    assert!(faults[1].starts_with("query `q`:4003: `places.4001.1`"), "{faults:?}");
}

#[test]
fn an_absurd_generator_is_refused_before_it_runs() {
    let big = "{ grid = { size = [2500, 2500], spacing = 1 } }";
    for query in [
        "grid = { size = [1e9, 1e9], spacing = 0.001 }",
        "grid = { size = [0, 1e30], spacing = 1e-30 }",
        "circle = { radius = 1e30, spacing = 1 }",
        "donut = { inner = 0, outer = 1e5, spacing = 1 }",
        "cone = { range = 1e12, angle = 0, spacing = 1 }",
        &format!("composite = [{big}, {big}]"),
    ] {
        let faults = faults(catalog().query_toml("q", query));
        assert!(faults.len() == 1 && faults[0].contains("past the limit"), "{query}: {faults:?}");
    }
}

#[test]
fn dropping_a_misspelt_trait_is_a_fault() {
    assert_eq!(faults_of("wlaker = false"), ["1: unknown trait `wlaker`; did you mean `walker`?"]);
}

#[test]
fn dotted_keys_inside_nested_tables_cannot_overflow_the_stack() {
    for gap in [" ", "\n"] {
        let level = format!("{{ {}a{gap}={gap}", "a.".repeat(60));
        let faults =
            faults_of(&format!("assorted.Purse = {}1{}", level.repeat(60), " }".repeat(60)));
        assert!(faults.len() == 1 && faults[0].ends_with("nest more than 64 deep"), "{faults:?}");
    }
}

#[test]
fn many_decimals_after_an_open_bracket_are_not_taken_for_nesting() {
    let faults = faults_of(&format!("a = [1.5\n{}", "b.c = 1.5\n".repeat(100)));
    assert!(faults[0].starts_with("2: this is not TOML"), "{faults:?}");
}

#[derive(serde::Deserialize)]
struct Carrier {
    hands: u8,
    bags: Draw<usize>,
}

impl EntityTrait for Carrier {
    const NAME: &str = "carrier";

    fn build(&self, template: &mut TemplateBuilder) {
        template.check().positive("hands", self.hands).positive("bags", &self.bags);
    }
}

#[test]
fn whole_numbers_of_any_width_can_be_checked() {
    let config = "carrier.hands = 0\ncarrier.bags.between = [0, 3]";
    assert_eq!(
        faults(catalog().entity_trait::<Carrier>().config_toml("it", config)),
        [
            "config `it`:1: `carrier.hands`: must be more than zero, not 0",
            "config `it`:2: `carrier.bags`: must be more than zero, not 0",
        ]
    );
}

#[test]
fn a_top_level_key_of_a_config_below_a_table_is_told_to_move_up() {
    for (table, key) in [("walker", "parent"), ("walker", "transform"), ("assorted", "abstract")] {
        let faults = faults_of(&format!("[{table}]\n{key} = true"));
        let expected = format!(
            "2: `{table}`: `{key}` is not a key of this table; move it above the first `[table]`"
        );
        assert!(faults.contains(&expected), "{faults:?}");
    }
}

#[test]
fn a_setting_of_a_spawner_below_a_table_is_told_to_move_up() {
    let spawner =
        "[configs]\nseed = 1\ncount = 4\n[[generators]]\ncurrent_location = true\nstack = true";
    assert_eq!(
        faults(catalog().config_toml("seed", "transform = true").spawner_toml("s", spawner)),
        [
            "spawner `s`:3: `configs`: `count` is not a key of this table; move it above the first `[table]`",
            "spawner `s`:6: `generators.0`: `stack` is not a key of this table; move it above the first `[table]`",
        ]
    );
}

#[test]
fn spawning_an_abstract_config_says_that_it_is_abstract() {
    let base = || catalog().config_toml("base", "abstract = true");
    let reason = "`base` is abstract; spawn a config that has it as `parent`";
    let spawner = "count = 1\nconfigs.base = 1\ngenerators = [{ current_location = true }]";
    assert_eq!(
        faults(base().spawner_toml("s", spawner)),
        [format!("spawner `s`:2: `configs.base`: {reason}")]
    );
    let error = Spawn::of("base").one(&mut simulation(base()).into_world()).unwrap_err();
    assert_eq!(error.to_string(), reason);
}

#[test]
fn a_value_of_the_wrong_shape_is_shown_the_right_one() {
    for (config, hint) in [
        ("walker.speed.one_of = [1]", "expected a row such as `{ value = 1 }`, found 1"),
        ("assorted.Speed.one_of = [1]", "expected a row such as `{ value = 1 }`, found 1"),
        ("walker.speed = [1, 2]", "a range is written `{ between = [1, 2] }`"),
        ("assorted.Purse.coins = [1, 2]", "a range is written `{ between = [1, 2] }`"),
        ("Armed = true", "`Armed` is a tag, not a trait; put it under `[assorted]`"),
        ("transform.position = [1, 2]", "this takes no fields, only `true`"),
        ("walker = { speed = 1, colour = 2 }", "the only one is `speed`"),
    ] {
        let faults = faults_of(config);
        assert!(faults.len() == 1 && faults[0].ends_with(hint), "{config}: {faults:?}");
    }
    let query = "current_location = true\nrules = [{ distance = 5, max = 5 }]";
    assert_eq!(
        faults(catalog().query_toml("q", query)),
        ["query `q`:2: `rules.0.distance`: expected `true`, found 5"]
    );
}

#[test]
fn an_unregistered_type_names_the_call_that_registers_it() {
    let fault = &faults_of("assorted.Hunger = 3")[0];
    assert!(fault.ends_with("register it with `Catalog::fragment` or `Catalog::tag`"), "{fault}");
    let fault = &faults(catalog().query_toml("q", "at_tag = 'Fountain'"))[0];
    assert!(fault.ends_with("register it with `Catalog::tag`"), "{fault}");
}

fn faults_of_trait<T: serde::de::DeserializeOwned + 'static>(config: &str) -> Vec<String> {
    #[derive(serde::Deserialize)]
    #[serde(transparent)]
    struct Any<T>(T);
    impl<T: serde::de::DeserializeOwned + 'static> EntityTrait for Any<T> {
        const NAME: &str = "any";
        fn build(&self, _: &mut TemplateBuilder) {}
    }
    let built = catalog().entity_trait::<Any<T>>().config_toml("it", config).build();
    let faults = built.err().unwrap_or_default();
    faults.list().iter().map(|fault| fault.message().to_owned()).collect()
}

#[test]
fn a_sound_row_is_not_read_again_for_each_fault_of_the_others() {
    use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
    static READS: AtomicUsize = AtomicUsize::new(0);
    #[derive(serde::Deserialize)]
    #[serde(from = "u8")]
    struct Counted;
    impl From<u8> for Counted {
        fn from(number: u8) -> Self {
            READS.fetch_add(usize::from(number == 7), Relaxed);
            Self
        }
    }
    let config = format!("any.rows = [7, {}]", "'a', ".repeat(150));
    let faults = faults_of_trait::<std::collections::BTreeMap<String, Vec<Counted>>>(&config);
    assert_eq!((faults.len(), READS.load(Relaxed)), (150, 2));
}

#[test]
fn an_error_that_the_type_forgives_is_no_fault() {
    struct Forgiving;
    impl<'de> serde::Deserialize<'de> for Forgiving {
        fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
            _ = Vec::<u8>::deserialize(deserializer);
            Ok(Self)
        }
    }
    assert_eq!(faults_of_trait::<Forgiving>("any = [1, 'a']"), [""; 0]);
}

#[test]
fn a_variant_that_refuses_made_up_values_has_one_fault() {
    #[derive(serde::Deserialize)]
    #[serde(rename_all = "snake_case")]
    #[allow(dead_code)]
    enum Endless {
        Again(Box<Endless>),
        At(std::net::Ipv4Addr),
    }
    for config in ["any = 1", "any.at = 1", "any.again.again.at = 'home'"] {
        assert_eq!(faults_of_trait::<Endless>(config).len(), 1, "{config}");
    }
    assert_eq!(faults_of_trait::<Draw<std::net::Ipv4Addr>>("any = 1").len(), 1);
}

#[test]
fn a_game_keeps_its_own_types_under_names_that_were_built_in_later() {
    use mass_gameplay::{Task, TaskContext, TaskStatus};

    #[derive(serde::Deserialize)]
    struct Own(u8);
    #[derive(mass::Signal)]
    struct NoProgress;

    impl EntityTrait for Own {
        const NAME: &str = "orientation";

        fn build(&self, template: &mut TemplateBuilder) {
            template.add(Transform::at(Vec3::X * f32::from(self.0)));
        }
    }

    impl Task for Own {
        const NAME: &str = "halt";
        type Data = ();
        type Params = ();

        fn enter(&self, _: (), _: &mut (), _: &mut TaskContext) -> TaskStatus {
            TaskStatus::Ongoing
        }
    }

    let catalog = Catalog::new().entity_trait::<Own>().task::<Own>().signal::<NoProgress>();
    let catalog = catalog.state_tree_toml("rest", "tasks = [{ halt = 3 }]");
    let content =
        catalog.config_toml("sign", "orientation = 7\nstate_tree = 'rest'").build().unwrap();
    let mut sim = mass::Simulation::builder().plugin(content).build().unwrap();
    let sign = Spawn::of("sign").one(sim.world_mut()).unwrap();
    assert_eq!(sim.world().get(sign), Some(&Transform::at(Vec3::X * 7.0)));
}
