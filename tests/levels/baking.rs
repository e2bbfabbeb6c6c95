//! Reading a level, baking it, and keeping the result.

use mass::prelude::*;
use mass_gameplay::glam::{vec2, vec3};
use mass_gameplay::prelude::*;
use mass_gameplay::*;

use crate::cast::*;

const OBJ: &str = "# a floor\nv 0 1 0\nv 0 1 4\nv 5 1 4\nv 5 1 0\nf 1 2 3 4\n";

#[test]
fn an_obj_has_y_up_and_reads_the_same_however_it_was_saved() {
    let clean = LevelGeometry::read_obj(OBJ.as_bytes()).unwrap();
    assert_eq!(
        clean.triangles()[0],
        [vec3(0.0, 0.0, 1.0), vec3(0.0, -4.0, 1.0), vec3(5.0, -4.0, 1.0)]
    );
    let marked = format!("\u{feff}{}", OBJ.replace("# a floor\n", "").replace('\n', "\r\n"));
    let files: [Vec<u8>; _] = [
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.into(),
        OBJ.replace('\n', "\r").into(),
        OBJ.replace(' ', "\t ").replace('\n', " # end\n\n  ").into(),
        OBJ.replace("a floor", "é").chars().map(|latin_1| latin_1 as u8).collect(),
        OBJ.replace(
            "f 1 2 3 4",
            "mtllib gone.mtl\no it\nvt 0\nusemtl stone\ns off\nl 1 2\nf 1/9/9 2//9 3/9 4",
        )
        .into(),
        OBJ.replace("1 2 3 4", "-4 -3 \\\n -2 -1").into(),
        OBJ.replace("v 5 1 4", "v 5.0 +1 4e0 0.5 0.5 0.5 1").into(),
    ];
    for file in files {
        assert_eq!(
            LevelGeometry::read_obj(&file[..]).unwrap(),
            clean,
            "{}",
            String::from_utf8_lossy(&file)
        );
    }
}

#[test]
fn a_broken_or_endless_obj_is_told_by_line_and_cause() {
    for (good, bad, message) in [
        (OBJ, "", "line 1: the file has no face"),
        ("v 0 1 4", "v 0 1", "line 3: a vertex needs 3 coordinates, and this has 2"),
        ("v 0 1 4", "v 0 1,5 4", "line 3: a coordinate must be a number"),
        ("v 0 1 4", "v 0 nan 4", "line 3: a coordinate must be a number"),
        ("v 0 1 4", "v 0 1e9 4", "line 3: a coordinate must be a number within 32768 m"),
        ("1 2 3 4", "1 2", "line 6: a face needs at least 3 corners"),
        ("1 2 3 4", "0 1 2", "line 6: a corner must be the number of a vertex"),
        ("1 2 3 4", "1 2 -5", "line 6: a corner must be the number of a vertex"),
        ("1 2 3 4", "1 2 9\nf 1 2 3", "line 6: this face names vertex 9, but the file has only 4"),
    ] {
        let error =
            LevelGeometry::read_obj(OBJ.replace(good, bad).as_bytes()).unwrap_err().to_string();
        assert!(error.starts_with(message), "{error}");
    }
    assert!(
        LevelGeometry::read_obj(std::io::repeat(b' '))
            .unwrap_err()
            .to_string()
            .contains("limit of 128 MiB")
    );
}

#[test]
fn a_level_or_a_setting_that_makes_no_sense_is_refused_at_once() {
    let error = |triangles: &[[Vec3; 3]], settings| {
        NavMesh::bake(LevelGeometry::default().add(triangles.iter().copied()), settings)
            .unwrap_err()
            .to_string()
    };
    let (floor, usual) = (ramp([0.0, 0.0, 5.0, 5.0], 0.0, 0.0), BakeSettings::default());
    for (found, message) in [
        (error(&[], usual), "no triangles"),
        (error(&floor.map(|[a, b, c]| [c, b, a]), usual), "anticlockwise"),
        (error(&[[Vec3::NAN; 3]], usual), "within 32,768 m"),
        (error(&ramp([-30_000.0, -30_000.0, 30_000.0, 30_000.0], 0.0, 0.0), usual), "is in metres"),
        (error(&ramp([0.0, 0.0, 5.0, 5.0], 0.0, 30_000.0), usual), "voxels high"),
        (error(&floor, usual.radius(0.0)), "radius"),
        (error(&floor, usual.step(2.0)), "step"),
        (error(&floor, usual.slope(90.0)), "slope"),
        (error(&floor, usual.voxel(f32::NAN)), "voxel"),
    ] {
        assert!(found.contains(message), "{found}");
    }
}

#[test]
fn the_bake_minds_the_agents_step_slope_height_and_radius() {
    let crosses = |middle: &[[[Vec3; 3]; 2]], end: f32, settings: BakeSettings| {
        let mut level = LevelGeometry::default();
        level
            .add(ramp([0.0, 0.0, 3.0, 4.0], 0.0, 0.0))
            .add(ramp([6.0, 0.0, 9.0, 4.0], end, end))
            .add(middle.concat());
        NavMesh::bake(&level, settings).unwrap().connects(vec3(1.5, 2.0, 0.0), vec3(7.5, 2.0, end))
    };
    let (usual, between) = (BakeSettings::default(), [3.0, 0.0, 6.0, 4.0]);
    for (middle, end, other) in [
        (&[ramp(between, 0.4, 0.4)][..], 0.0, usual.step(0.3)),
        (&[ramp(between, 0.0, 2.5)], 2.5, usual.slope(35.0)),
        (&[ramp(between, 0.0, 0.0), ramp(between, 2.0, 2.0)], 0.0, usual.height(2.2)),
        (&[ramp([3.0, 1.4, 6.0, 2.6], 0.0, 0.0)], 0.0, usual.radius(0.7)),
    ] {
        assert!(crosses(middle, end, usual) && !crosses(middle, end, other), "{other:?}");
    }
}

#[test]
fn a_level_far_from_the_origin_keeps_its_areas_and_can_be_walked() {
    let (mut level, corner) = (LevelGeometry::default(), vec3(-20_000.0, 25_000.0, 900.0));
    let moved = |triangles: [[Vec3; 3]; 2]| triangles.map(|it| it.map(|point| point + corner));
    level.add(moved(ramp([0.0, 0.0, 15.0, 8.0], 0.0, 3.0)));
    let road = level
        .add_with_area(moved(ramp([15.0, 0.0, 30.0, 8.0], 3.0, 3.0)), NavArea::new("road"))
        .unwrap();
    let (mesh, start, goal) =
        (bake(&level), corner + vec3(2.0, 2.0, 0.4), corner + vec3(28.0, 6.0, 3.0));
    assert_eq!([start, goal].map(|it| mesh.area_at(it)), [Some(AreaId::GROUND), Some(road)]);
    let mut sim = on(mesh, Catalog::new().config_toml("it", &walker("path", "")));
    let agent = send(&mut sim, start, NavGoal::at(goal));
    assert!(length(&walk(&mut sim, agent)) < 27.0);
}

#[test]
fn a_saved_mesh_loads_whole_and_a_damaged_or_foreign_file_is_an_error() {
    let (mut mesh, folder) = (house(), tempfile::tempdir().unwrap());
    let mud = mesh.add_area(NavArea::new("mud").cost(2.0)).unwrap();
    let volume = mesh
        .add_volume(NavVolume::area(
            [vec2(1.0, 1.0), vec2(9.0, 2.0), vec2(3.0, 8.0)],
            f32::NEG_INFINITY..=1.0,
            mud,
        ))
        .unwrap();
    mesh.add_link(NavLink::one_way(vec3(30.0, 15.0, 9.0), vec3(25.0, 15.0, 4.0))).unwrap();
    for path in ["house.navmesh", "house.json"].map(|it| folder.path().join(it)) {
        mesh.save(&path).unwrap();
        let mut loaded = NavMesh::load(&path).unwrap();
        assert!(loaded.polygons().eq(mesh.polygons()) && loaded.links().eq(mesh.links()));
        assert!(loaded.area_named("mud") == Some(mud) && loaded.remove_volume(volume).is_some());
    }
    let bytes = mesh.to_bytes().unwrap();
    assert!(
        NavMesh::from_bytes(&bytes).is_ok()
            && NavMesh::from_bytes(&bytes[..bytes.len() - 9]).is_err()
    );
    let empty = World::new().to_bytes(mass::SnapshotFormat::Binary).unwrap();
    assert!(matches!(NavMesh::from_bytes(&empty), Err(Error::NotANavMesh)));

    let mut game = World::new();
    let hero = game.spawn(());
    game.retire("NotASavedGame<NavMesh>");
    let error = game.load_bytes(&bytes).unwrap_err().to_string();
    assert_eq!(error, "this file holds a `NavMesh` and nothing else; read it with `NavMesh::load`");
    assert!(game.contains(hero));
}

#[test]
fn a_hollow_face_covers_only_itself_from_whichever_corner_it_starts() {
    let outline = [[0, 0], [0, 9], [9, 9], [9, 0], [6, 0], [6, 6], [3, 6], [3, 0]];
    let vertices: String = outline.map(|[x, z]| format!("v {x} 0 {z}\n")).concat();
    for first in 0..8 {
        let face: String = (0..8).map(|nth| format!(" {}", (first + nth) % 8 + 1)).collect();
        let level = LevelGeometry::read_obj(format!("{vertices}f{face}").as_bytes()).unwrap();
        let areas = level.triangles().iter().map(|&[a, b, c]| (b - a).cross(c - a).z / 2.0);
        assert!(areas.clone().all(|it| it >= 0.0));
        assert_eq!(areas.sum::<f32>(), 81.0 - 18.0);
    }
    let endless = format!("{vertices}f{}", " 1".repeat(1025));
    let error = LevelGeometry::read_obj(endless.as_bytes()).unwrap_err().to_string();
    assert!(error.contains("line 9: this face has more than the limit of 1024 corners"), "{error}");
}
