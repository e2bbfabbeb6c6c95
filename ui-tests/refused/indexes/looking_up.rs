use mass::prelude::*;

#[derive(Fragment)]
struct Player {
    #[mass(primary_index)]
    name: String,
}

#[processor]
fn through_a_query(players: Query<&Player>) {
    Player::by_name(&players, "troll"); // error
}

fn main() {
    let mut world = World::new();
    world.set_unique(Player { name: String::new() }); // error
}
