//! Opens the files of a scan, a model or a scene.

use std::path::{Path, PathBuf};

use tidemark_core::Runtime;
use tidemark_core::loader::Monitor;
use tidemark_core::scene::{Library, open_path};

/// A library that stops reading when `monitor` is cancelled, and the name that `path` has in it.
///
/// Names are text, so the parts of the path that are not Unicode are put back on opening.
pub(crate) fn library(path: &Path, runtime: &Runtime, monitor: &Monitor) -> (Library, String) {
    let subject = path.to_owned();
    let library = Library::concurrent(runtime, move |name| {
        open_path(&restore(&subject, Path::new(name)))
    });
    let name = path.to_string_lossy().into();
    (monitor.watch(library.streaming()), name)
}

fn restore(subject: &Path, name: &Path) -> PathBuf {
    for ancestor in subject.ancestors() {
        match name.strip_prefix(&*ancestor.to_string_lossy()) {
            Ok(rest) if rest.as_os_str().is_empty() => return ancestor.into(),
            Ok(rest) => return ancestor.join(rest),
            Err(_) => {}
        }
    }
    name.into()
}
