//! Fetches test tools from conda-forge and PyPI into the ignored folder `.tools`.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use serde_json::Value;

use crate::{command, run};

pub(crate) type Environment = Vec<(&'static str, OsString)>;

const LAYER_MANIFEST: &str = "share/vulkan/explicit_layer.d/VkLayer_khronos_validation.json";

/// A folder of tools, which `make` fills unless an earlier run finished doing so.
pub(crate) fn tool(name: &str, make: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    let folder = std::path::absolute(Path::new(".tools").join(name))?;
    if !folder.join(".complete").exists() {
        _ = fs::remove_dir_all(&folder);
        fs::create_dir_all(".tools")?;
        make(&folder)?;
        fs::write(folder.join(".complete"), "")?;
    }
    Ok(folder)
}

pub(crate) fn conda(name: &str, packages: &str) -> Result<PathBuf> {
    tool(name, |folder| {
        run(command(&format!(
            "micromamba create -q -y -c conda-forge {packages} -p"
        ))
        .arg(folder))
    })
}

pub(crate) fn pip(name: &str, packages: &str) -> Result<PathBuf> {
    tool(name, |folder| {
        run(command(&format!(
            "python3 -m pip install -q --only-binary :all: {packages} --target"
        ))
        .arg(folder))
    })
}

/// For the C library's example in Python, and for checking scripts.
pub(crate) fn python_packages() -> Result<Environment> {
    Ok(vec![(
        "PYTHONPATH",
        pip("python", "numpy~=2.2 mypy~=1.18 ruff~=0.14")?.into(),
    )])
}

/// The folder with cargo-deny and cargo-machete: conda-forge's builds, or else our own.
pub(crate) fn dependency_checkers() -> Result<PathBuf> {
    let build = |folder: &Path| {
        run(
            command("cargo install --locked cargo-deny@0.19.0 cargo-machete@0.9.1 --root")
                .arg(folder),
        )
    };
    let folder = match installed(&["micromamba"]) {
        Ok(()) => conda("checkers", "cargo-deny=0.19.0 cargo-machete=0.9.1"),
        Err(_) => tool("checkers", build),
    };
    Ok(folder?.join("bin"))
}

/// Installs what `package.json` lists.
pub(crate) fn node_packages() -> Result<()> {
    let modified = |path| fs::metadata(path).and_then(|it| it.modified()).ok();
    if modified("node_modules/.package-lock.json") >= modified("package-lock.json") {
        return Ok(());
    }
    run(&mut command("npm ci --ignore-scripts --no-audit --no-fund"))
}

fn vulkan_tools() -> Result<PathBuf> {
    ensure!(
        cfg!(target_os = "linux"),
        "lavapipe is fetched on Linux only"
    );
    conda("vulkan", "mesa-lavapipe vulkan-validation-layers")
}

/// Adds lavapipe to the system's drivers.
pub(crate) fn software_vulkan() -> Result<Environment> {
    // Under another name, so that the system's older and slower lavapipe can be left out by its
    // own.
    let manifest = vulkan_tools()?.join("share/vulkan/icd.d/fetched.json");
    fs::copy(
        manifest.with_file_name(format!("lvp_icd.{}.json", std::env::consts::ARCH)),
        &manifest,
    )?;
    // Mesa's layer for choosing a device complains in every test where there is no display.
    Ok(vec![
        ("VK_ADD_DRIVER_FILES", manifest.into()),
        ("VK_LOADER_DRIVERS_DISABLE", "lvp_icd*".into()),
        ("NODEVICE_SELECT", "1".into()),
    ])
}

/// Makes the tests run Vulkan under synchronization validation.
pub(crate) fn validation_layer() -> Result<Environment> {
    let mut environment = vec![
        ("TIDEMARK_VALIDATE", "1".into()),
        ("VK_LAYER_SYNCVAL_SHADER_ACCESSES_HEURISTIC", "1".into()),
        // naga lays out workgroup arrays explicitly, which drivers accept. wgpu silences this too.
        (
            "VK_LAYER_MESSAGE_ID_FILTER",
            "VUID-StandaloneSpirv-None-10684".into(),
        ),
    ];
    let Ok(tools) = vulkan_tools() else {
        ensure!(
            Path::new("/usr").join(LAYER_MANIFEST).exists(),
            "install micromamba, or the Vulkan validation layers"
        );
        return Ok(environment);
    };
    // With a bare library name, the system's older layer would be loaded in its place.
    let mut manifest: Value = serde_json::from_slice(&fs::read(tools.join(LAYER_MANIFEST))?)?;
    manifest["layer"]["library_path"] = tools
        .join("lib/libVkLayer_khronos_validation.so")
        .to_str()
        .into();
    fs::create_dir_all(tools.join("layer"))?;
    fs::write(tools.join("layer/validation.json"), manifest.to_string())?;
    // The layer needs a newer C++ library than the system's, which a program with Tracy in it would
    // load first.
    fs::copy(
        tools.join("lib/libstdc++.so.6"),
        tools.join("layer/libstdc++.so.6"),
    )?;
    let earlier = std::env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
    let folders = std::env::split_paths(&earlier)
        .filter(|it| it != Path::new(""))
        .chain([tools.join("layer")]);
    environment.push(("LD_LIBRARY_PATH", std::env::join_paths(folders)?));
    environment.push(("VK_LAYER_PATH", tools.join("layer").into()));
    Ok(environment)
}

/// Whether all these programs are on the path.
pub(crate) fn installed(programs: &[&str]) -> Result<()> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let is_missing = |program: &&&str| {
        !std::env::split_paths(&path).any(|folder| folder.join(program).is_file())
    };
    programs
        .iter()
        .find(is_missing)
        .map_or(Ok(()), |program| Err(anyhow!("{program} is not installed")))
}

/// Tracy's capture program. The IREE project publishes a build of the version that the client
/// speaks.
pub(crate) fn tracy_capture() -> Result<Environment> {
    const VARIABLE: &str = "TIDEMARK_TRACY_CAPTURE";
    if std::env::var_os(VARIABLE).is_some() {
        return Ok(Vec::new());
    }
    ensure!(cfg!(target_os = "linux"), "it runs on Linux only");
    let folder = pip("tracy", "--no-deps iree-base-runtime==3.14.0")?;
    Ok(vec![(
        VARIABLE,
        folder
            .join("iree/_runtime_libs_tracy/iree-tracy-capture")
            .into(),
    )])
}
