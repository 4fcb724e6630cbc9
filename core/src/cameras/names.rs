//! Gives each view a name that is safe to write a file under. A photo's path is only text: it may
//! lead anywhere, hold anything, and differ from another's by no more than case or extension.

use std::collections::{HashMap, HashSet};

use super::listing::Format;
use super::view::View;

/// The extensions of photos, and of what is drawn. A name may lack one, and still have a dot.
const EXTENSIONS: &str = "arw avif bmp cr2 cr3 dng exr gif hdr heic heif jp2 jpe jpeg jpg jxl nef npy \
                          pfm pgm png ppm raw tga tif tiff webp";
/// Windows opens a device for these, whatever their extension.
const DEVICES: [&str; 4] = ["con", "prn", "aux", "nul"];
const NUMBERED_DEVICES: [&str; 2] = ["com", "lpt"];
/// File systems allow 255 bytes, and a number, an extension and a user's own text need room.
const MAX_PART_BYTES: usize = 160;
const MAX_PARTS: usize = 4;

pub(super) fn assign(views: &mut [View], format: Format) {
    let paths = Vec::from_iter(views.iter().map(|view| safe_parts(&view.photo)));
    // COLMAP's paths start inside the folder of photos. Nerfstudio's include it, so they keep only
    // as many folders as it takes to tell them apart.
    let tails = |parts: usize| paths.iter().map(move |path| tail(path, parts));
    let distinct = |parts| HashSet::<_>::from_iter(tails(parts)).len();
    let parts = match format {
        Format::Nerfstudio => {
            let most = distinct(MAX_PARTS);
            (1..MAX_PARTS).find(|&parts| distinct(parts) == most)
        }
        Format::Inria | Format::Colmap => None,
    };
    for (view, name) in views.iter_mut().zip(tails(parts.unwrap_or(MAX_PARTS))) {
        view.name = name;
    }
    number_repeats(views);
}

fn tail(path: &[String], parts: usize) -> String {
    path[path.len().saturating_sub(parts)..].join("/")
}

/// A path's last few parts, less its extension. One that is absolute or goes up keeps only its last.
fn safe_parts(photo: &str) -> Vec<String> {
    let parts = || {
        photo
            .rsplit(['/', '\\'])
            .filter(|it| !matches!(*it, "" | "."))
    };
    let has_drive = matches!(photo.as_bytes(), [b'A'..=b'Z' | b'a'..=b'z', b':', ..]);
    let leads_out = has_drive || photo.starts_with(['/', '\\']) || parts().any(|it| it == "..");
    let mut kept = parts().take(if leads_out { 1 } else { MAX_PARTS });
    let file = kept.next().unwrap_or_default();
    let mut safe = vec![safe_part(stem(file).unwrap_or(file))];
    // A folder must not have the name of another view's file.
    safe.extend(kept.map(|folder| match stem(folder) {
        Some(_) => safe_part(&folder.replace('.', "_")),
        None => safe_part(folder),
    }));
    safe.reverse();
    safe
}

fn stem(name: &str) -> Option<&str> {
    let (stem, extension) = name.rsplit_once('.')?;
    let mut known = EXTENSIONS.split(' ');
    known
        .any(|it| it.eq_ignore_ascii_case(extension))
        .then_some(stem)
}

fn safe_part(part: &str) -> String {
    let is_forbidden = |it: char| it.is_control() || r#"<>:"|?*"#.contains(it);
    let short = &part[..part.floor_char_boundary(MAX_PART_BYTES)];
    // Windows drops these from a name's end.
    let part = short
        .trim_end_matches(['.', ' '])
        .replace(is_forbidden, "_");
    let word = part.split('.').next().unwrap_or_default().trim_end();
    let word = word.to_ascii_lowercase();
    let is_numbered_device = (word.strip_suffix(|it: char| it.is_ascii_digit()))
        .is_some_and(|it| NUMBERED_DEVICES.contains(&it));
    if part.is_empty() || DEVICES.contains(&word.as_str()) || is_numbered_device {
        format!("_{part}")
    } else {
        part
    }
}

/// The first view with a name keeps it. The next gets `-2`, or the next number that is free.
fn number_repeats(views: &mut [View]) {
    // Through upper case, so that both of Greek's small sigmas are one letter.
    let folded = |name: &str| name.to_uppercase().to_lowercase();
    let mut taken = HashSet::<_>::from_iter(views.iter().map(|view| folded(&view.name)));
    let mut last_numbers = HashMap::new();
    for view in views {
        let number = last_numbers.entry(folded(&view.name)).or_insert(0);
        *number += 1;
        if *number > 1 {
            while !taken.insert(folded(&format!("{}-{number}", view.name))) {
                *number += 1;
            }
            view.name = format!("{}-{number}", view.name);
        }
    }
}
