//! The hints that training tools leave in a PLY header's comments, which are in lower case here.

use glam::{DMat3, DQuat, DVec3};
use tidemark_graph::scan::{Traits, UpAxis};

pub(super) fn traits(comments: &[String]) -> Traits {
    let stated = upright(comments);
    Traits {
        upright: stated.unwrap_or(UpAxis::NegativeY.upright()),
        is_up_stated: stated.is_some(),
        antialiased: is_antialiased(comments),
    }
}

/// A tool that saves a file again adds its comments after those that were there, so the last one
/// counts.
fn upright(comments: &[String]) -> Option<DMat3> {
    let axis = comments
        .iter()
        .rev()
        .find_map(|comment| comment.strip_prefix("vertical axis:"))?
        .trim();
    // Brush names the vertical axis without its sign, and its data is y-down like any trainer's.
    if axis == "y"
        && comments
            .iter()
            .any(|comment| comment == "exported from brush")
    {
        return Some(UpAxis::NegativeY.upright());
    }
    if let Ok(axis) = axis.parse::<UpAxis>() {
        return Some(axis.upright());
    }
    let up = match axis {
        "x" | "+x" => DVec3::X,
        "-x" => DVec3::NEG_X,
        numbers => vector(numbers)?.try_normalize()?,
    };
    Some(UpAxis::NegativeY.upright() * DMat3::from_quat(DQuat::from_rotation_arc(up, DVec3::NEG_Y)))
}

/// Three numbers, with or without commas and brackets.
fn vector(text: &str) -> Option<DVec3> {
    let words = text
        .split([' ', ',', '[', ']'])
        .filter(|word| !word.is_empty());
    let numbers = words
        .map(|word| word.parse().ok())
        .collect::<Option<Vec<f64>>>()?;
    Some(DVec3::from_array(numbers.try_into().ok()?))
}

/// The first key is Brush's, and the others are Postshot's.
fn is_antialiased(comments: &[String]) -> bool {
    const KEYS: [(&str, &str); 3] = [
        ("splatrendermode:", "mip"),
        ("antialiased ", "1"),
        ("postshot.anti_aliasing=", "1"),
    ];
    let says = |comment: &String| {
        KEYS.iter()
            .find_map(|&(key, yes)| Some(comment.strip_prefix(key)?.trim() == yes))
    };
    comments.iter().rev().find_map(says).unwrap_or(false)
}
