//! A folder in which to build and run hosts.

mod header;
mod hosts;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;
use tidemark_core::BackendKind;
use tidemark_tests::generate::cloud;
use tidemark_tests::writers;

const STRICT: &str = "-Wall -Wextra -Werror -pedantic";

fn source(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn prefix() -> PathBuf {
    std::env::var_os("TIDEMARK_PREFIX")
        .expect("TIDEMARK_PREFIX names where the library is installed")
        .into()
}

struct Bench {
    folder: TempDir,
    backend: BackendKind,
}

impl Bench {
    /// With one small file of each kind.
    fn new(backend: BackendKind) -> Self {
        let bench = Self {
            folder: TempDir::new().unwrap(),
            backend,
        };
        let mut splats = cloud(1, 400, 0.08, 3);
        for splat in splats.iter_mut() {
            splat.colour = splat.colour.clamp(glam::Vec3::ZERO, glam::Vec3::ONE);
        }
        bench.write("scan.spz", writers::spz(&splats, 1, 3));
        // These must not cost the others their order.
        splats[0].centre.z = 1e6;
        splats[1].centre.z = -1e6;
        bench.write("scan.ply", writers::ply(&splats, 3));
        let mut bed = Vec::new();
        let orange = [[255, 128, 0]; 256];
        jpeg_encoder::Encoder::new(&mut bed, 95)
            .encode(orange.as_flattened(), 16, 16, jpeg_encoder::ColorType::Rgb)
            .unwrap();
        bench.write("bed.jpg", bed);
        bench.write(
            "pond.toml",
            "version = 1\nbed = 'bed.jpg'\n[water]\n[[entity]]\nscan = 'scan.spz'\nfloat = 0.5",
        );
        bench
    }

    /// Makes its folders too.
    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        let path = self.folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.folder.path().join(name)).unwrap()
    }

    /// A shell's line, in which `$CAPI` is this crate's folder and `$LIBRARY` the shared library.
    fn command(&self, line: &str) -> Command {
        let mut command = Command::new("sh");
        let libraries = prefix().join("lib");
        command
            .args(["-ec", line])
            .current_dir(self.folder.path())
            .env("TIDEMARK_BACKEND", self.backend.name());
        command
            .env("CAPI", source(""))
            .env("LIBRARY", libraries.join("libtidemark.so"))
            .env_remove("TIDEMARK_APP");
        command
            .env("PKG_CONFIG_PATH", libraries.join("pkgconfig"))
            .env("LD_LIBRARY_PATH", libraries);
        command
    }

    #[track_caller]
    fn run(&self, line: &str) -> String {
        let output = self.command(line).output().unwrap();
        let [out, errors] =
            [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it).into_owned());
        assert!(
            output.status.success() && errors.is_empty(),
            "{line}: {}\n{out}{errors}",
            output.status
        );
        out
    }

    /// Builds `./host`, linked as pkg-config says.
    fn build(&self, file: &str, flags: &str) -> &Self {
        let linked = "-Wl,--as-needed $(pkg-config --cflags --libs tidemark) -lm -ldl -pthread";
        self.run(&format!(
            "cc -std=c99 -O1 {STRICT} \"$CAPI\"/{file} -o host {flags} {linked}"
        ));
        self
    }
}
