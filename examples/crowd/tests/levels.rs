//! Walking in 3D levels, judged against their triangles and not against the mesh.

use std::collections::HashMap;
use std::io::Read;

use mass_gameplay::glam::{IVec2, Vec3};
use mass_gameplay::{LevelGeometry, NavStatus};

use super::public_data;
use crate::crowd::{Crowd, Settings, Trips};
use crate::ground::{Ground, Level};
use crate::routes::{self, Route};

/// A level's triangles, by the squares of 1 m that their boxes touch.
struct Triangles(HashMap<IVec2, Vec<[Vec3; 3]>>);

impl Triangles {
    fn new(geometry: &LevelGeometry) -> Self {
        let mut squares = HashMap::<_, Vec<_>>::new();
        for &[a, b, c] in geometry.triangles() {
            let [low, high] = [a.min(b).min(c) - 0.3, a.max(b).max(c) + 0.3]
                .map(|it| it.truncate().floor().as_ivec2());
            for square in
                (low.x..=high.x).flat_map(|x| (low.y..=high.y).map(move |y| IVec2::new(x, y)))
            {
                squares.entry(square).or_default().push([a, b, c]);
            }
        }
        Self(squares)
    }

    /// For a segment that is at most 0.3 m long, seen from above.
    fn are_hit(&self, from: Vec3, to: Vec3) -> bool {
        let way = to - from;
        self.0.get(&from.truncate().floor().as_ivec2()).into_iter().flatten().any(|&[a, b, c]| {
            let (across, offset) = (way.cross(c - a), from - a);
            let (scale, normal) = ((b - a).dot(across).recip(), offset.cross(b - a));
            let (u, v, along) =
                (offset.dot(across) * scale, way.dot(normal) * scale, (c - a).dot(normal) * scale);
            u >= -1e-4 && v >= -1e-4 && u + v <= 1.0001 && (0.0..=1.0).contains(&along)
        })
    }
}

fn walk_the_routes_of(name: &str) {
    let files = public_data(&format!("recast/{name}.obj"))
        .zip(public_data(&format!("recast/{name}.routes.csv")));
    let Some((level, mut file)) = files else { return };
    let (geometry, mut text) = (LevelGeometry::read_obj(level).unwrap(), String::new());
    file.read_to_string(&mut text).unwrap();
    let lengths: Vec<f32> =
        text.lines().skip(1).map(|it| it.rsplit(',').next().unwrap().parse().unwrap()).collect();
    let (routes, triangles) = (routes::read(text.as_bytes()).unwrap(), Triangles::new(&geometry));
    let (ground, settings) = (
        Ground::Level(Level::bake(&geometry).unwrap()),
        Settings { agents: 200, cell_size: 2.0, threads: 1, seed: 1 },
    );
    let mut crowd = Crowd::new(&ground, &Trips::Routes(routes.clone()), settings).unwrap();

    let places = |crowd: &Crowd| {
        crowd.sightings().iter().map(|it| it.position.extend(it.height)).collect::<Vec<_>>()
    };
    let (mut before, mut walked, mut arrived) = (places(&crowd), [0.0; 200], [false; 200]);
    for _ in 0..2000 {
        (0..3).for_each(|_| crowd.step().unwrap());
        for (nth, now) in
            places(&crowd).into_iter().enumerate().filter(|it| !arrived[it.0]).collect::<Vec<_>>()
        {
            let from = std::mem::replace(&mut before[nth], now);
            assert!(
                triangles.are_hit(now + Vec3::Z * 0.5, now - Vec3::Z * 0.5),
                "{nth} is off the ground at {now}"
            );
            assert!(
                !triangles.are_hit(from + Vec3::Z, now + Vec3::Z),
                "{nth} has gone through something at {now}"
            );
            walked[nth] += from.truncate().distance(now.truncate());
            arrived[nth] = now.distance(routes[nth].goal) < 0.5;
        }
        if crowd.count(NavStatus::Walking) == 0 {
            break;
        }
    }
    let good = (0..200).filter(|&nth| arrived[nth] && walked[nth] <= 1.1 * lengths[nth]).count();
    assert!(good >= 196, "only {good} of 200 have arrived by a short way");
}

#[test]
fn agents_walk_the_routes_of_the_dungeon_on_the_ground_and_by_short_ways() {
    walk_the_routes_of("dungeon");
}

#[test]
fn agents_walk_the_routes_of_the_test_level_on_the_ground_and_by_short_ways() {
    walk_the_routes_of("nav_test");
}

const ROUTES: &str = "start_x,start_y,start_z,goal_x,goal_y,goal_z,length\n1,2,3,4,5.5,6,7\n";

#[test]
fn routes_as_people_save_them_read_like_clean_ones() {
    let marked = format!("\u{feff}{}", ROUTES.replace('\n', "\r\n"));
    let files: [Vec<u8>; _] = [
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.into(),
        ROUTES.replace('\n', "\r").into(),
        ROUTES.replace('\n', "\n \n,,\n").into(),
        ROUTES.replace(',', ";").replace('.', ",").into(),
        ROUTES.replace(',', "\t").into(),
        ROUTES.replace(',', " , ").to_uppercase().trim_end().into(),
        "name,goal_x,goal_y,goal_z,start_x,start_y,start_z\n\"a, b\",4,5.5,6,1,2,3".into(),
    ];
    for file in files {
        let expected = Route { start: Vec3::new(1.0, 2.0, 3.0), goal: Vec3::new(4.0, 5.5, 6.0) };
        assert_eq!(
            routes::read(&file[..]).unwrap(),
            [expected],
            "{}",
            String::from_utf8_lossy(&file)
        );
    }
}

#[test]
fn broken_routes_are_told_by_line_and_cause() {
    for (good, bad, message) in [
        (ROUTES, "", "the file is empty"),
        ("goal_z", "height", "the header has no `goal_z`"),
        ("5.5", "NaN", "line 2: `goal_y` must be a number"),
        ("\n1,2,3,4,5.5,6,7", "\n\n\n1,2,3", "line 4: `goal_x` must be a number"),
    ] {
        let error = routes::read(ROUTES.replace(good, bad).as_bytes()).unwrap_err().to_string();
        assert!(error.starts_with(message), "{error}");
    }
}
