//! Materials: metallic-roughness with its extensions, and specular-glossiness in the same terms.

use std::collections::HashMap;

use glam::{Affine2, Vec2, Vec3, Vec4};
use serde_json::Value;
use tidemark_graph::Versioned;
use tidemark_graph::mesh::{AlphaMode, Bitmap, Factors, Filter, Map, Material, Shading, Wrap};
use tidemark_layout::materials::*;

use super::container::{item, number, numbers, required};
use super::extensions::LeftOut;
use super::textures::{self, Key, Reading};
use crate::Cause;

const CLEAR_COAT: &str = "KHR_materials_clearcoat";
const SHEEN: &str = "KHR_materials_sheen";
const SPECULAR: &str = "KHR_materials_specular";
const TRANSMISSION: &str = "KHR_materials_transmission";

/// The maps of supported extensions that no kernel reads. Their factors still apply.
const MAPS_LEFT_OUT: [(&str, &str); 4] = [
    (CLEAR_COAT, "clearcoatRoughnessTexture"),
    (CLEAR_COAT, "clearcoatNormalTexture"),
    (SHEEN, "sheenRoughnessTexture"),
    (SPECULAR, "specularTexture"),
];

/// A material whose images are still to be decoded.
pub(super) struct Draft<'a> {
    material: Material,
    maps: Vec<MapDraft<'a>>,
    /// The sets of texture coordinates that a vertex's first and second must be.
    pub(super) uv_sets: [Option<u64>; 2],
}

struct MapDraft<'a> {
    slot: u32,
    key: Key,
    uses_second_uv: bool,
    transform: &'a Value,
    sampler: &'a Value,
}

/// A slot, the texture reference that fills it if there is one, and how its image is read.
type Reference<'a> = (u32, &'a Value, Reading);

impl<'a> Draft<'a> {
    /// A `json` that is null gives glTF's default material.
    pub(super) fn read(
        json: &'a Value,
        root: &'a Value,
        left_out: &mut LeftOut,
    ) -> Result<Self, Cause> {
        let extensions = &json["extensions"];
        let mut material = Material {
            factors: factors(json),
            shading: Shading::Physical,
            alpha_mode: match json["alphaMode"].as_str() {
                Some("MASK") => AlphaMode::Mask,
                Some("BLEND") => AlphaMode::Blend,
                _ => AlphaMode::Opaque,
            },
            double_sided: json["doubleSided"] == true,
            ..Material::default()
        };
        let mut references = match extensions.get("KHR_materials_pbrSpecularGlossiness") {
            Some(legacy) => specular_glossiness(legacy, &mut material.factors),
            None => metallic_roughness_maps(json),
        };
        if extensions.get("KHR_materials_unlit").is_some() {
            material.shading = Shading::Unlit;
            material.factors.emission = Vec3::ZERO;
            references.retain(|it| it.0 == MAP_COLOUR);
        } else {
            references.extend(common_maps(json));
            let unread = MAPS_LEFT_OUT.iter();
            let unread = unread.filter(|(extension, map)| extensions[extension].get(map).is_some());
            left_out.extend(unread.map(|(_, map)| map.to_string()));
        }
        let mut draft = Self {
            material,
            maps: Vec::new(),
            uv_sets: [None; 2],
        };
        for reference in references.into_iter().filter(|it| !it.1.is_null()) {
            draft.add_map(reference, root, left_out)?;
        }
        Ok(draft)
    }

    fn add_map(
        &mut self,
        (slot, reference, reading): Reference<'a>,
        root: &'a Value,
        left_out: &mut LeftOut,
    ) -> Result<(), Cause> {
        let texture = required(&root["textures"], &reference["index"], "texture")?;
        let Some(image) = textures::source(texture) else {
            left_out.insert("textures that have no image in a format that is read".into());
            return Ok(());
        };
        let transform = &reference["extensions"]["KHR_texture_transform"];
        let set = transform["texCoord"].as_u64();
        let set = set.or(reference["texCoord"].as_u64()).unwrap_or(0);
        let mut places = self.uv_sets.iter_mut();
        let Some(place) = places.position(|it| *it.get_or_insert(set) == set) else {
            left_out.insert("maps on a material's third set of texture coordinates".into());
            return Ok(());
        };
        self.maps.push(MapDraft {
            slot,
            key: (image, reading),
            uses_second_uv: place == 1,
            transform,
            sampler: item(&root["samplers"], &texture["sampler"]).unwrap_or(&Value::Null),
        });
        Ok(())
    }

    pub(super) fn images(&self) -> impl Iterator<Item = Key> {
        self.maps.iter().map(|map| map.key)
    }

    /// `bitmaps` has all of its [images](Self::images).
    pub(super) fn finish(&self, bitmaps: &HashMap<Key, Versioned<Bitmap>>) -> Material {
        let mut material = self.material.clone();
        for map in &self.maps {
            material.maps[map.slot as usize] = Some(map.finish(bitmaps[&map.key].clone()));
        }
        material
    }
}

impl MapDraft<'_> {
    fn finish(&self, bitmap: Versioned<Bitmap>) -> Map {
        const NEAREST: u64 = 9728;
        const LINEAR: u64 = 9729;
        const NEAREST_MIPMAP_NEAREST: u64 = 9984;
        const NEAREST_MIPMAP_LINEAR: u64 = 9986;
        let setting = |name: &str| self.sampler[name].as_u64();
        let wrap = |name| match setting(name) {
            Some(33071) => Wrap::Clamp,
            Some(33648) => Wrap::Mirror,
            _ => Wrap::Repeat,
        };
        Map {
            bitmap,
            uses_second_uv: self.uses_second_uv,
            transform: Affine2::from_scale_angle_translation(
                Vec2::from(numbers(&self.transform["scale"], [1.0; 2])),
                -number(&self.transform["rotation"], 0.0),
                Vec2::from(numbers(&self.transform["offset"], [0.0; 2])),
            ),
            wrap: ["wrapS", "wrapT"].map(wrap),
            filter: match setting("magFilter") {
                Some(NEAREST) => Filter::Nearest,
                _ => Filter::Trilinear,
            },
            is_nearest_minified: matches!(
                setting("minFilter"),
                Some(NEAREST | NEAREST_MIPMAP_NEAREST | NEAREST_MIPMAP_LINEAR)
            ),
            uses_mips: !matches!(setting("minFilter"), Some(NEAREST | LINEAR)),
        }
    }
}

fn fraction(json: &Value, default: f32) -> f32 {
    number(json, default).clamp(0.0, 1.0)
}

fn colour(json: &Value, default: f32) -> Vec3 {
    Vec3::from(numbers(json, [default; 3])).max(Vec3::ZERO)
}

fn colour_and_alpha(json: &Value) -> Vec4 {
    colour(json, 1.0).extend(fraction(&json[3], 1.0))
}

/// A tint that stands for what a volume absorbs, so that thick glass does not vanish. The path is
/// at most the attenuation distance, since a thickness is that of the thickest part.
fn attenuation(extensions: &Value) -> Vec3 {
    let volume = &extensions["KHR_materials_volume"];
    let distance = number(&volume["attenuationDistance"], f32::MAX).max(f32::MIN_POSITIVE);
    let path = (number(&volume["thicknessFactor"], 0.0) / distance).clamp(0.0, 1.0);
    let transmission = fraction(&extensions[TRANSMISSION]["transmissionFactor"], 0.0);
    let passing = colour(&volume["attenuationColor"], 1.0).min(Vec3::ONE);
    Vec3::ONE.lerp(passing.powf(path), transmission)
}

fn factors(json: &Value) -> Factors {
    /// Keeps emitted radiance finite.
    const MAX_STRENGTH: f32 = 1e9;
    let base = &json["pbrMetallicRoughness"];
    let extensions = &json["extensions"];
    let strength = &extensions["KHR_materials_emissive_strength"]["emissiveStrength"];
    let emission = colour(&json["emissiveFactor"], 0.0) * number(strength, 1.0).max(0.0);
    let ior = number(&extensions["KHR_materials_ior"]["ior"], 1.5).max(0.0);
    let reflectance = ((ior - 1.0) / (ior + 1.0)).powi(2);
    let specular_tint = colour(&extensions[SPECULAR]["specularColorFactor"], 1.0);
    Factors {
        colour: colour_and_alpha(&base["baseColorFactor"]) * attenuation(extensions).extend(1.0),
        emission: emission.min(Vec3::splat(MAX_STRENGTH)),
        metallic: fraction(&base["metallicFactor"], 1.0),
        specular_colour: (specular_tint * reflectance).min(Vec3::ONE),
        specular: fraction(&extensions[SPECULAR]["specularFactor"], 1.0),
        sheen_colour: colour(&extensions[SHEEN]["sheenColorFactor"], 0.0),
        sheen_roughness: fraction(&extensions[SHEEN]["sheenRoughnessFactor"], 0.0),
        roughness: fraction(&base["roughnessFactor"], 1.0),
        normal_scale: number(&json["normalTexture"]["scale"], 1.0),
        occlusion_strength: fraction(&json["occlusionTexture"]["strength"], 1.0),
        alpha_cutoff: number(&json["alphaCutoff"], 0.5),
        transmission: fraction(&extensions[TRANSMISSION]["transmissionFactor"], 0.0),
        clear_coat: fraction(&extensions[CLEAR_COAT]["clearcoatFactor"], 0.0),
        clear_coat_roughness: fraction(&extensions[CLEAR_COAT]["clearcoatRoughnessFactor"], 0.0),
        ..Factors::default()
    }
}

fn metallic_roughness_maps(json: &Value) -> Vec<Reference<'_>> {
    let base = &json["pbrMetallicRoughness"];
    let specular = &json["extensions"][SPECULAR]["specularColorTexture"];
    vec![
        (MAP_COLOUR, &base["baseColorTexture"], Reading::Colour),
        (
            MAP_METAL_ROUGH,
            &base["metallicRoughnessTexture"],
            Reading::Data,
        ),
        (MAP_SPECULAR_COLOUR, specular, Reading::Colour),
    ]
}

/// The older model is a dielectric whose reflectance at normal incidence is given outright.
fn specular_glossiness<'a>(json: &'a Value, factors: &mut Factors) -> Vec<Reference<'a>> {
    let map = &json["specularGlossinessTexture"];
    let glossiness = fraction(&json["glossinessFactor"], 1.0);
    factors.colour = colour_and_alpha(&json["diffuseFactor"]);
    factors.metallic = 0.0;
    factors.specular_colour = colour(&json["specularFactor"], 1.0).min(Vec3::ONE);
    factors.specular = 1.0;
    factors.roughness = if map.is_null() { 1.0 - glossiness } else { 1.0 };
    let as_roughness = Reading::Glossiness((glossiness * 255.0).round() as u8);
    vec![
        (MAP_COLOUR, &json["diffuseTexture"], Reading::Colour),
        (MAP_METAL_ROUGH, map, as_roughness),
        (MAP_SPECULAR_COLOUR, map, Reading::Colour),
    ]
}

fn common_maps(json: &Value) -> [Reference<'_>; 6] {
    let extensions = &json["extensions"];
    let transmission = &extensions[TRANSMISSION]["transmissionTexture"];
    let clear_coat = &extensions[CLEAR_COAT]["clearcoatTexture"];
    let sheen = &extensions[SHEEN]["sheenColorTexture"];
    [
        (MAP_NORMAL, &json["normalTexture"], Reading::Data),
        (MAP_EMISSION, &json["emissiveTexture"], Reading::Colour),
        (MAP_OCCLUSION, &json["occlusionTexture"], Reading::Data),
        (MAP_TRANSMISSION, transmission, Reading::Data),
        (MAP_CLEAR_COAT, clear_coat, Reading::Data),
        (MAP_SHEEN_COLOUR, sheen, Reading::Colour),
    ]
}
