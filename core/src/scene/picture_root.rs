//! Where a model's pictures may lie, if that is outside its folder. Paths are judged by their names
//! alone, so a symbolic link is followed.

use std::io;

pub(super) const OUTSIDE: &str = "the model names a picture outside its folder";

/// A path's parts, with each `..` undone where it can be. An absolute path's first is empty.
fn parts(path: &str) -> Vec<&str> {
    let mut parts = Vec::new();
    for (index, part) in path.split(['/', '\\']).enumerate() {
        match (part, parts.last()) {
            ("", _) if index == 0 && !path.is_empty() => parts.push(part),
            ("" | ".", _) | ("..", Some(&"")) => {}
            ("..", Some(&last)) if last != ".." => _ = parts.pop(),
            _ => parts.push(part),
        }
    }
    parts
}

/// The name under which to open `path`, if it lies in `root` or below. The root `/` holds all.
pub(super) fn resolve(path: &str, root: &str) -> io::Result<String> {
    let path = parts(path);
    let root = parts(root);
    let rest = path.strip_prefix(&root[..]);
    if root == [""] || rest.is_some_and(|rest| !rest.contains(&"..")) {
        Ok(path.join("/"))
    } else {
        Err(io::Error::other(OUTSIDE))
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_path_resolves_only_within_its_root() {
        let cases = [
            (
                "kit/models/../textures/a.png",
                "kit",
                Some("kit/textures/a.png"),
            ),
            ("kit/models/../../kit2/a.png", "kit", None),
            ("./models/../a.png", "", Some("a.png")),
            ("../a.png", "", None),
            ("../../a.png", "..", None),
            ("/kit/../../etc/a.png", "/kit", None),
            ("../a.png", "/", Some("../a.png")),
            ("/kit/../../a.png", "/", Some("/a.png")),
        ];
        for (path, root, expected) in cases {
            assert_eq!(
                super::resolve(path, root).ok().as_deref(),
                expected,
                "{path}"
            );
        }
    }
}
