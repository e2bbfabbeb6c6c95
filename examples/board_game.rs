//! A game of popping tiles, with no grid but an index: `cargo run --example board_game`.
//!
//! A click pops a patch of one colour, and the tiles above it fall. Each rule reacts to a signal,
//! so no processor visits a tile to which nothing has happened.

use mass::prelude::*;

const BOARD: [&str; 4] = ["RGBBG", "GRRBG", "BBRGR", "GRRGR"];
const WIDTH: i32 = BOARD[0].len() as i32;
const HEIGHT: i32 = BOARD.len() as i32;

/// A column, and a row counted from the bottom.
type Square = (i32, i32);

#[derive(Fragment)]
struct Tile {
    #[mass(primary_index)]
    square: Square,
    #[mass(index)]
    colour: char,
}

#[derive(Signal)]
struct Click(Square);

/// A tile below this one has gone.
#[derive(Signal)]
struct Undermined;

#[derive(Subsystem, Default)]
struct Score(usize);

#[processor]
fn pop(clicks: Signals<Click>, board: Index<Tile>, tiles: Query<&Tile>, commands: &mut Commands) {
    let at = |square| {
        let entity = Tile::by_square(&board, &square)?;
        Some((entity, tiles.get(entity)?.colour))
    };
    for &Click(square) in clicks.values() {
        let Some((_, clicked)) = at(square) else { continue };
        let (mut patch, mut open) = (Vec::new(), vec![square]);
        while let Some((x, y)) = open.pop() {
            if let Some((entity, colour)) = at((x, y))
                && colour == clicked
                && !patch.contains(&entity)
            {
                patch.push(entity);
                open.extend([(x - 1, y), (x + 1, y), (x, y - 1), (x, y + 1)]);
            }
        }
        if patch.len() > 1 {
            commands.despawn_batch(&patch);
        }
    }
}

#[observer(remove = Tile)]
fn undermine(tile: &Tile, board: Index<Tile>, commands: &mut Commands) {
    let (x, y) = tile.square;
    for above in (y + 1..HEIGHT).filter_map(|y| Tile::by_square(&board, &(x, y))) {
        commands.signal(above, Undermined);
    }
}

/// The key is written in place, and the index follows.
#[processor(on = Undermined, after_flush = pop)]
fn fall(tile: &mut Tile, gaps: Received<Undermined>) {
    tile.square.1 -= gaps.len() as i32;
}

/// Reacts to the tiles that have left the group of all tiles. A large patch is worth more.
#[processor(after_flush = pop)]
fn reward(popped: Signals<Left<With<Tile>>>, score: &mut Score) {
    score.0 += popped.len().pow(2);
}

fn new_game() -> Result<Simulation, mass::Error> {
    let rules = Simulation::builder().add::<pop>().add::<undermine>().add::<fall>().add::<reward>();
    let mut game = rules.subsystem(Score::default()).build()?;
    for (y, row) in (0..).zip(BOARD.iter().rev()) {
        let tiles = (0..).zip(row.chars()).map(|(x, colour)| Tile { square: (x, y), colour });
        game.world_mut().spawn_batch(tiles);
    }
    Ok(game)
}

/// Plays one turn, and returns the score so far.
fn click(game: &mut Simulation, square: Square) -> Result<usize, mass::Error> {
    game.world_mut().announce(Click(square));
    game.tick(0.0)?;
    Ok(game.world().subsystem::<Score>().expect("`new_game` adds the score").0)
}

fn rows(world: &World) -> Vec<String> {
    let tile = |square| world.get::<Tile>(Tile::by_square(world, &square)?);
    let colour = |square| tile(square).map_or('.', |tile| tile.colour);
    let row = |y| (0..WIDTH).map(|x| colour((x, y))).collect();
    (0..HEIGHT).rev().map(row).collect()
}

fn main() -> Result<(), mass::Error> {
    let mut game = new_game()?;
    println!("{}", rows(game.world()).join("\n"));
    for square in [(2, 0), (1, 0), (3, 0), (4, 0), (0, 0)] {
        let score = click(&mut game, square)?;
        let left = ['R', 'G', 'B']
            .map(|colour| format!("{} {colour}", Tile::by_colour(game.world(), &colour).len()));
        println!("\nclick {square:?}: score {score}; left {}", left.join(", "));
        println!("{}", rows(game.world()).join("\n"));
    }
    Ok(())
}

#[test]
fn a_patch_pops_and_the_tiles_above_it_fall() -> Result<(), mass::Error> {
    let mut game = new_game()?;
    assert_eq!(click(&mut game, (2, 0))?, 25);
    assert_eq!(rows(game.world()), ["R..BG", "G..BG", "BG.GR", "GBBGR"]);
    assert_eq!(Tile::by_colour(game.world(), &'R').len(), 3);
    assert_eq!(click(&mut game, (1, 0))?, 29);
    assert_eq!(rows(game.world()), ["R..BG", "G..BG", "B..GR", "GG.GR"]);
    Ok(())
}

#[test]
fn a_lone_tile_and_an_empty_square_pop_nothing() -> Result<(), mass::Error> {
    let mut game = new_game()?;
    for square in [(0, 0), (9, 9)] {
        assert_eq!(click(&mut game, square)?, 0);
        assert_eq!(rows(game.world()), BOARD);
    }
    Ok(())
}
