//! A scene as TOML.

use serde::Deserialize;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::check::{Mistake, check, suggestion};
use super::{Scene, SceneError, VERSION};
use crate::formats::{LoadError, without_bom};
use crate::memory;

/// The size limit of a scene file: several hundred thousand entities.
pub(super) const MAX_BYTES: usize = 64 << 20;

const QUOTING: &str = " (put a path that has backslashes in 'single quotes')";

pub(super) fn invalid(name: &str, cause: impl ToString) -> SceneError {
    SceneError::Invalid {
        place: format!("{name}: "),
        cause: cause.to_string(),
    }
}

/// Claims the memory to parse a text of any length. Its tree is copied once.
pub(super) fn claim_tree(name: &str, text: &[u8]) -> Result<(), LoadError> {
    // One that is too long is refused before it is parsed.
    let bytes = if text.len() > MAX_BYTES {
        0
    } else {
        memory::tree_bytes(text).saturating_mul(2)
    };
    memory::claim(bytes).map_err(|cause| LoadError::new(name, cause))
}

impl Scene {
    /// Reads and checks a scene file. `name` is only for messages.
    ///
    /// ```
    /// use tidemark_core::scene::Scene;
    ///
    /// let pond = Scene::from_toml("pond.toml", b"version = 1\n[water]\n[[entity]]\nshape = 'sphere'\nfloat = 0.5")?;
    /// assert_eq!(pond.entities[0].float, Some(0.5));
    ///
    /// let mistake = Scene::from_toml("pond.toml", b"version = 1\n[water]\ndeph = 2").unwrap_err();
    /// assert_eq!(mistake.to_string(), "pond.toml:3: unknown key `deph`; did you mean `depth`?");
    /// # Ok::<(), tidemark_core::scene::SceneError>(())
    /// ```
    pub fn from_toml(name: &str, bytes: &[u8]) -> Result<Self, SceneError> {
        if bytes.len() > MAX_BYTES {
            return Err(invalid(
                name,
                format_args!("a scene file may have at most {} MiB", MAX_BYTES >> 20),
            ));
        }
        let text = str::from_utf8(without_bom(bytes))
            .map_err(|_| invalid(name, "a scene file must be UTF-8 text"))?;
        let at = |offset: usize, cause: String| {
            let line = 1 + text
                .bytes()
                .take(offset)
                .filter(|&byte| byte == b'\n')
                .count();
            SceneError::Invalid {
                place: format!("{name}:{line}: "),
                cause,
            }
        };
        let mut table = DeTable::parse(text).map_err(|error| {
            let hint = if error.message().contains("unicode") || error.message().contains("escape")
            {
                QUOTING
            } else {
                ""
            };
            at(
                error.span().map_or(0, |span| span.start),
                format!("not valid TOML: {}{hint}", error.message()),
            )
        })?;
        // The version comes first, since a newer file's keys must not be reported as mistakes.
        let version = table.get_mut().remove("version");
        let version = version
            .ok_or_else(|| at(0, format!("a scene file starts with `version = {VERSION}`")))?;
        if version
            .get_ref()
            .as_integer()
            .and_then(|it| it.as_str().parse().ok())
            != Some(VERSION)
        {
            return Err(at(
                version.span().start,
                format!(
                    "version must be the number {VERSION}; a higher one needs a newer Tidemark"
                ),
            ));
        }
        // The parser would drop the surplus.
        let too_long = |key: &str, value: &Spanned<DeValue<'_>>| {
            let numbers = value
                .get_ref()
                .as_array()
                .into_iter()
                .flatten()
                .filter(|it| !it.get_ref().is_table());
            let most = match key {
                "size" | "focal" | "principal" => 2,
                // Its limit depends on the projection, and is checked later.
                "distortion" => usize::MAX,
                "crop_sphere" => 4,
                "crop" => 6,
                _ => 3,
            };
            numbers.count() > most
        };
        if let Some((key, offset)) = find_key(table.get_ref(), &too_long) {
            return Err(at(offset, format!("{key} has too many numbers")));
        }
        let scene =
            Self::deserialize(toml::Deserializer::from(table.clone())).map_err(|error| {
                let offset = error.span().map_or(0, |span| span.start);
                let key = find_key(table.get_ref(), &|_, value| value.span().contains(&offset));
                at(
                    offset,
                    explain(error.message(), key.as_ref().map_or("", |(key, _)| key)),
                )
            })?;
        check(&scene).map_err(|Mistake { key, cause }| at(offset_of(text, &key), cause))?;
        Ok(scene)
    }

    /// The text of a scene file.
    pub fn to_toml(&self) -> String {
        format!(
            "version = {VERSION}\n{}",
            toml::to_string(self).expect("every field has a form in TOML")
        )
    }
}

/// The innermost key whose value is wanted, and where that value starts.
fn find_key(
    table: &DeTable<'_>,
    is_wanted: &dyn Fn(&str, &Spanned<DeValue<'_>>) -> bool,
) -> Option<(String, usize)> {
    table.iter().find_map(|(key, value)| {
        let inner = value
            .get_ref()
            .as_array()
            .into_iter()
            .flatten()
            .chain([value])
            .filter_map(|it| it.get_ref().as_table());
        let own = || {
            is_wanted(key.get_ref(), value).then(|| (key.get_ref().to_string(), value.span().start))
        };
        inner
            .into_iter()
            .find_map(|table| find_key(table, is_wanted))
            .or_else(own)
    })
}

/// Puts serde's message in the terms of a scene file. A near match is more useful than the list of
/// all accepted words.
fn explain(message: &str, key: &str) -> String {
    if message.starts_with("invalid ") {
        let wanted = match (key, message.rsplit("expected ").next().unwrap_or_default()) {
            ("entity", _) => "tables, each headed [[entity]]",
            ("path", _) => "tables, each headed [[camera.path]]",
            ("colour" | "color" | "background", _) => "\"RRGGBB\", such as \"E5402A\"",
            ("size", _) => "two whole numbers in brackets",
            ("focal" | "principal", _) => "two numbers in brackets",
            ("distortion", _) => "numbers in brackets",
            (_, "f32" | "f64") => "a number",
            (_, "u32") => "a whole number",
            (_, other) if other.starts_with("a sequence of 3") => "three numbers in brackets",
            (_, other) if other.starts_with("struct") => "a table",
            (_, other) => other,
        };
        return format!("{key} must be {wanted}");
    }
    let message = message
        .replacen("unknown field", "unknown key", 1)
        .replacen("unknown variant", "unknown value", 1);
    if message == "duplicate field `colour`" {
        return "`colour` and `color` are one key, and it is given twice".into();
    }
    let mut words = message.split('`').skip(1).step_by(2);
    match (
        message.starts_with("unknown "),
        words.next(),
        message.split_once(", expected"),
    ) {
        (true, Some(wrong), Some((start, _))) => Some(suggestion(wrong, words))
            .filter(|it| !it.is_empty())
            .map(|it| format!("{start}{it}")),
        _ => None,
    }
    .unwrap_or_else(|| message.clone())
}

/// Where a key's value is, or else the nearest table around it.
fn offset_of(text: &str, key: &str) -> usize {
    let Ok(table) = DeTable::parse(text) else {
        return 0;
    };
    let root = DeValue::Table(table.into_inner());
    let values = key.split('.').scan(&root, |value, part| {
        let inner = match part.parse::<usize>() {
            Ok(index) => value.get(index),
            Err(_) if part == "colour" => value.get(part).or(value.get("color")),
            Err(_) => value.get(part),
        }?;
        *value = inner.get_ref();
        Some(inner.span().start)
    });
    values.last().unwrap_or(0)
}
