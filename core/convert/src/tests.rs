//! Whole conversions. Under test, buckets, units and spills are so small that these scans need many.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use glam::{DVec3, Vec3};
use serde_json::Value;
use tempfile::TempDir;
use tidemark_graph::random::Random;
use tidemark_graph::scan::{Splat, SplatSink, SplatTransform};

use super::*;

const OUTPUTS: [&str; 7] = [
    "o.ply",
    "o.compressed.ply",
    "o.spz",
    "o.glb",
    "o.sog",
    "o/meta.json",
    "lod/lod-meta.json",
];

fn bead(centre: DVec3, size: f32) -> Splat {
    Splat {
        centre,
        scale: Vec3::splat(size),
        opacity: 0.8,
        colour: Vec3::splat(0.5),
        ..Splat::default()
    }
}

/// Splats that cover a sphere about the origin.
fn shell(count: usize, radius: f64) -> Vec<Splat> {
    let mut random = Random::new(5);
    let size = (2.0 * radius / (count as f64).sqrt()) as f32;
    let splat = |_| {
        let direction = DVec3::from([(); 3].map(|()| random.normal())).normalize();
        let mut splat = bead(direction * radius, size);
        splat.sh[1] = (direction.as_vec3() * 0.5).into();
        splat
    };
    (0..count).map(splat).collect()
}

/// A folder with these splats in `in.ply`.
struct Folder(TempDir);

impl Folder {
    fn new(splats: &[Splat]) -> Self {
        let folder = Self(TempDir::new().unwrap());
        let job = Job::new(&Runtime::default(), folder.0.path(), &());
        let mut store = store::Store::new(&job);
        store
            .push(
                &Vec::from_iter(splats.iter().map(gaussian::Gaussian::from)),
                1,
            )
            .unwrap();
        let description = input::Description {
            traits: Default::default(),
            has_double_centres: false,
        };
        let output = Output::prepare(&folder.path("in.ply"), OutputFormat::Ply).unwrap();
        write::write(store, description, &output, &job, &mut Vec::new()).unwrap();
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn run(
        &self,
        output: &str,
        options: &Options,
        threads: usize,
        observer: &dyn Observer,
    ) -> Result<Report, Error> {
        let runtime = Runtime::native(threads).unwrap();
        convert(
            &[Input::new(self.path("in.ply"))],
            &self.path(output),
            options,
            &runtime,
            observer,
        )
    }

    fn convert(&self, output: &str, options: &Options) -> Report {
        self.run(output, options, 2, &()).unwrap()
    }

    /// The splats of a file, with their centres stood upright.
    fn read(&self, name: &str) -> Vec<Splat> {
        let path = self.path(name);
        let siblings = |name: &str| Ok(Box::new(File::open(path.with_file_name(name))?) as _);
        let mut splats = Collector(Vec::new());
        let file = File::open(&path).unwrap();
        let (traits, _) =
            tidemark_formats::read_splats(name, file, &siblings, &Runtime::default(), &mut splats)
                .unwrap();
        for splat in &mut splats.0 {
            splat.centre = traits.upright * splat.centre;
        }
        splats.0
    }

    /// Every file and folder in it, with each file's bytes.
    fn contents(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        fn gather(folder: &Path, root: &Path, found: &mut BTreeMap<PathBuf, Vec<u8>>) {
            for entry in folder.read_dir().unwrap() {
                let path = entry.unwrap().path();
                found.insert(
                    path.strip_prefix(root).unwrap().into(),
                    fs::read(&path).unwrap_or_default(),
                );
                if path.is_dir() {
                    gather(&path, root, found);
                }
            }
        }
        let mut found = BTreeMap::new();
        gather(self.0.path(), self.0.path(), &mut found);
        found
    }
}

struct Collector(Vec<Splat>);

impl SplatSink for Collector {
    fn begin(&mut self, _: u32) {}

    fn push(
        &mut self,
        count: usize,
        place: Option<&SplatTransform>,
        splat: impl Fn(usize) -> Splat + Sync,
    ) -> std::io::Result<()> {
        for mut splat in (0..count).map(splat) {
            if let Some(place) = place {
                place.carry(&mut splat);
            }
            self.0.push(splat);
        }
        Ok(())
    }
}

/// A lattice of unit spacing, so that a centre tells which splat it is.
fn lattice(side: usize, corner: DVec3) -> Vec<Splat> {
    let cell = |index| [index % side, index / side % side, index / side / side].map(|it| it as f64);
    (0..side.pow(3))
        .map(|index| bead(corner + DVec3::from(cell(index)), 0.2))
        .collect()
}

fn cells(splats: &[Splat], offset: DVec3) -> Vec<[i64; 3]> {
    let cell = |splat: &Splat| {
        ((splat.centre - offset) * 4.0)
            .round()
            .as_i64vec3()
            .to_array()
    };
    let mut cells = Vec::from_iter(splats.iter().map(cell));
    cells.sort_unstable();
    cells
}

#[test]
fn every_format_holds_each_splat_once_even_far_from_the_origin() {
    for corner in [DVec3::ZERO, DVec3::new(431_007.25, -130.5, 5_412_345.25)] {
        let folder = Folder::new(&lattice(19, corner));
        let expected = cells(&folder.read("in.ply"), DVec3::ZERO);
        for output in OUTPUTS {
            let notes = folder.convert(output, &Options::default()).notes;
            let offset = match notes[..] {
                [Note::Recentred(offset)] if output == "o.spz" && corner != DVec3::ZERO => offset,
                [] | [Note::FarOff { .. }] => DVec3::ZERO,
                _ => panic!("{output}: {notes:?}"),
            };
            assert!(
                cells(&folder.read(output), offset) == expected,
                "{output} at {corner}"
            );
        }
    }
}

#[test]
fn one_splat_or_a_heap_of_equal_ones_can_be_written() {
    for count in [1, 5000] {
        let folder = Folder::new(&vec![bead(DVec3::X, 0.1); count]);
        for output in OUTPUTS {
            folder.convert(output, &Options::default());
            assert_eq!(
                cells(&folder.read(output), DVec3::ZERO),
                vec![[4, 0, 0]; count],
                "{output}"
            );
        }
    }
}

#[test]
fn spz_gives_up_a_distant_stray_and_not_its_precision() {
    let mut splats = shell(1000, 1.0);
    splats.push(bead(DVec3::X * 1e7, 1e4));
    let folder = Folder::new(&splats);
    assert_eq!(
        folder.convert("o.spz", &Options::default()).notes,
        [Note::PulledIn(1)]
    );
    let found = folder.read("o.spz");
    let (stray, rest) = found.split_last().unwrap();
    assert!(
        rest.iter()
            .all(|splat| (splat.centre.length() - 1.0).abs() < 2e-3)
    );
    assert!((stray.centre.x / f64::from(stray.scale.x) / 1000.0 - 1.0).abs() < 0.05);
}

#[test]
fn the_number_of_threads_changes_no_byte() {
    let options = Options {
        rotation: glam::DQuat::from_rotation_y(0.3),
        floater_neighbours: NonZeroUsize::new(4),
        keep: Some(Keep::Fraction(0.9)),
        ..Options::default()
    };
    let [one, three] = [1, 3].map(|threads| {
        let folder = Folder::new(&shell(5000, 1.0));
        for output in ["o.compressed.ply", "o.sog", "lod/lod-meta.json"] {
            folder.run(output, &options, threads, &()).unwrap();
        }
        folder.contents()
    });
    assert!(one == three);
}

#[test]
fn floaters_go_but_a_sparse_sky_stays() {
    let floaters = [2.0, 3.0, 5.0].map(|x| bead(DVec3::new(x, 1.0, 0.0), 0.02));
    let clump = [0.0, 0.01, 0.02].map(|x| bead(DVec3::new(x, -4.0, 0.0), 0.02));
    let folder = Folder::new(
        &[
            &shell(12_000, 1.0)[..],
            &floaters,
            &shell(150, 80.0),
            &clump,
        ]
        .concat(),
    );
    let options = Options {
        floater_neighbours: NonZeroUsize::new(16),
        ..Options::default()
    };
    assert_eq!(folder.convert("o.ply", &options).notes, [Note::Floaters(6)]);
    assert!(
        folder
            .read("o.ply")
            .iter()
            .all(|it| !(1.1..79.0).contains(&it.centre.length()))
    );
}

#[test]
fn thinning_keeps_the_count_that_was_asked_for_all_over_the_scan() {
    let folder = Folder::new(&shell(7001, 1.0));
    let count = |count| Keep::Count(NonZeroUsize::new(count).unwrap());
    for (keep, expected) in [
        (count(1), 1),
        (count(9000), 7001),
        (Keep::Fraction(0.25), 1750),
    ] {
        folder.convert(
            "o.ply",
            &Options {
                keep: Some(keep),
                ..Options::default()
            },
        );
        assert_eq!(folder.read("o.ply").len(), expected);
    }
    let mean = folder
        .read("o.ply")
        .iter()
        .map(|splat| splat.centre)
        .sum::<DVec3>()
        / 1750.0;
    assert!(mean.length() < 0.05, "{mean}");
}

#[test]
fn every_leaf_of_a_streamed_scan_has_every_level_within_its_bounds() {
    let folder = Folder::new(&shell(7001, 1.0));
    folder.convert("lod/lod-meta.json", &Options::default());
    let meta: Value =
        serde_json::from_slice(&fs::read(folder.path("lod/lod-meta.json")).unwrap()).unwrap();
    let names = meta["filenames"].as_array().unwrap().iter();
    let units =
        Vec::from_iter(names.map(|name| folder.read(&format!("lod/{}", name.as_str().unwrap()))));
    let mut used = vec![0; units.len()];
    let mut nodes = vec![&meta["tree"]];
    while let Some(node) = nodes.pop() {
        if let Some(children) = node["children"].as_array() {
            nodes.extend(children.iter().rev());
            continue;
        }
        let [min, max] = ["min", "max"]
            .map(|key| serde_json::from_value::<DVec3>(node["bound"][key].clone()).unwrap());
        let finest = node["lods"]["0"]["count"].as_u64().unwrap() as usize;
        for level in 0..4 {
            let run = &node["lods"][level.to_string()];
            let [file, offset, count] =
                ["file", "offset", "count"].map(|key| run[key].as_u64().unwrap() as usize);
            assert_eq!([offset, count], [used[file], finest.div_ceil(1 << level)]);
            assert!(run["distortion"].is_object());
            for splat in &units[file][offset..][..count] {
                let centre = splat.centre * DVec3::new(1.0, -1.0, -1.0);
                assert_eq!(centre.clamp(min, max), centre);
            }
            used[file] += count;
        }
    }
    assert_eq!(used, Vec::from_iter(units.iter().map(Vec::len)));
    assert_eq!(
        [&meta["lodLevels"], &meta["count"], &meta["counts"][0]],
        [4, 7001, 7001]
    );
}

/// Cancels at its nth poll.
struct Impatient(AtomicUsize);

impl Observer for Impatient {
    fn is_cancelled(&self) -> bool {
        self.0
            .fetch_update(Ordering::Relaxed, Ordering::Relaxed, |left| {
                left.checked_sub(1)
            })
            .is_err()
    }
}

#[test]
fn cancelling_at_any_moment_changes_nothing_on_disk() {
    let folder = Folder::new(&shell(600, 1.0));
    let options = Options {
        scale: 2.0,
        sh_degree: 0,
        ..Options::default()
    };
    for output in OUTPUTS.into_iter().chain(["new/folders/meta.json"]) {
        if !output.starts_with("new") {
            folder.convert(output, &Options::default());
        }
        let before = folder.contents();
        let mut polls = 0;
        while let Err(error) = folder.run(output, &options, 1, &Impatient(polls.into())) {
            assert!(matches!(error, Error::Cancelled), "{output}: {error}");
            assert!(folder.contents() == before, "{output} after {polls} polls");
            polls += 1;
        }
        assert!(polls > 3 && (folder.read(output)[0].centre.length() - 2.0).abs() < 0.01);
    }
}

#[test]
fn a_folder_loses_the_old_scan_and_nothing_else() {
    for (index, own_file) in [
        ("o/meta.json", "o/notes.txt"),
        ("o/lod-meta.json", "o/0_0/notes.txt"),
    ] {
        let folder = Folder::new(&shell(600, 1.0));
        // These have the names that parts would take.
        let strangers = ["o/sh0.webp", "o/1_0-2", own_file];
        fs::create_dir(folder.path("o")).unwrap();
        fs::write(folder.path(strangers[0]), "mine").unwrap();
        fs::write(folder.path(strangers[1]), "mine").unwrap();
        folder.convert(index, &Options::default());
        fs::write(folder.path(own_file), "mine").unwrap();
        let files = || {
            folder
                .contents()
                .values()
                .filter(|bytes| !bytes.is_empty())
                .count()
        };
        let before = files();
        for _ in 0..2 {
            folder.convert(index, &Options::default());
            assert_eq!([folder.read(index).len(), files()], [600, before]);
        }
        assert!(
            strangers
                .iter()
                .all(|name| fs::read(folder.path(name)).unwrap() == b"mine")
        );
    }
}

#[test]
fn an_input_is_neither_replaced_nor_removed() {
    let folder = Folder::new(&shell(600, 1.0));
    folder.convert("o/lod-meta.json", &Options::default());
    let run = |input: &str, output: &str| {
        let inputs = [Input::new(folder.path(input))];
        convert(
            &inputs,
            &folder.path(output),
            &Options::default(),
            &Runtime::default(),
            &(),
        )
    };
    for (input, output) in [
        ("in.ply", "o/../in.ply"),
        ("o", "o/lod-meta.json"),
        ("o", "o/0_0/meta.json"),
    ] {
        assert!(
            matches!(run(input, output), Err(Error::OutputIsInput)),
            "{output}"
        );
    }
    run("o/1_0", "o/lod-meta.json").unwrap();
    assert_eq!(folder.read("o/1_0/meta.json").len(), 300);
    assert!(!folder.path("o/0_0").exists());
}

#[test]
fn options_that_make_no_sense_are_refused() {
    let folder = Folder::new(&[bead(DVec3::X, 1.0)]);
    let default = Options::default;
    for options in [
        Options {
            scale: 0.0,
            ..default()
        },
        Options {
            scale: 1e30,
            ..default()
        },
        Options {
            translation: DVec3::NAN,
            ..default()
        },
        Options {
            keep: Some(Keep::Fraction(f64::NAN)),
            ..default()
        },
    ] {
        assert!(
            matches!(
                folder.run("o.ply", &options, 1, &()),
                Err(Error::Options(_))
            ),
            "{options:?}"
        );
    }
}
