//! The instance and validation.

use std::ffi::{CStr, c_void};
use std::sync::{Arc, Mutex, PoisonError};

use ash::{ext, khr, vk};

use crate::{Error, Result};

const VALIDATION_LAYER: &CStr = c"VK_LAYER_KHRONOS_validation";

/// Each is enabled if the loader has it, so that a window can be attached later.
const OPTIONAL_EXTENSIONS: [&CStr; 7] = [
    khr::portability_enumeration::NAME,
    khr::surface::NAME,
    khr::xlib_surface::NAME,
    khr::xcb_surface::NAME,
    khr::wayland_surface::NAME,
    khr::win32_surface::NAME,
    ext::metal_surface::NAME,
];

/// Gathers the warnings and errors of the Khronos validation layer, with synchronization validation
/// on.
#[derive(Clone, Debug, Default)]
pub struct Validation(Arc<Mutex<Vec<String>>>);

impl Validation {
    /// The messages since the last call.
    pub fn take_messages(&self) -> Vec<String> {
        std::mem::take(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }

    fn messenger(&self) -> vk::DebugUtilsMessengerCreateInfoEXT<'static> {
        use vk::{
            DebugUtilsMessageSeverityFlagsEXT as Severity, DebugUtilsMessageTypeFlagsEXT as Type,
        };
        vk::DebugUtilsMessengerCreateInfoEXT::default()
            .message_severity(Severity::WARNING | Severity::ERROR)
            .message_type(Type::VALIDATION | Type::PERFORMANCE)
            .pfn_user_callback(Some(note_message))
            .user_data(Arc::as_ptr(&self.0).cast_mut().cast())
    }
}

unsafe extern "system" fn note_message(
    _: vk::DebugUtilsMessageSeverityFlagsEXT,
    _: vk::DebugUtilsMessageTypeFlagsEXT,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT<'_>,
    messages: *mut c_void,
) -> vk::Bool32 {
    // SAFETY: the layer passes valid data, and the instance keeps its `Validation` for longer than
    // its messenger.
    let (text, messages) = unsafe {
        (
            (*data).message_as_c_str(),
            &*messages.cast::<Mutex<Vec<String>>>(),
        )
    };
    messages
        .lock()
        .unwrap_or_else(PoisonError::into_inner)
        .push(text.unwrap_or_default().to_string_lossy().into());
    vk::FALSE
}

pub(crate) struct Instance {
    pub(crate) raw: ash::Instance,
    messenger: Option<(ext::debug_utils::Instance, vk::DebugUtilsMessengerEXT)>,
    _validation: Option<Validation>,
    extensions: Vec<&'static CStr>,
    pub(crate) loader: ash::Entry,
    /// Whether it is a host's, as its device then is too.
    pub(crate) is_borrowed: bool,
}

pub(crate) fn offers(extensions: &[vk::ExtensionProperties], name: &CStr) -> bool {
    extensions
        .iter()
        .any(|extension| extension.extension_name_as_c_str() == Ok(name))
}

impl Instance {
    pub(crate) fn new(validation: Option<&Validation>) -> Result<Self> {
        let loader = crate::loader::load()?;
        let application = vk::ApplicationInfo::default()
            .application_name(c"tidemark")
            .api_version(vk::API_VERSION_1_1);
        let mut info = vk::InstanceCreateInfo::default().application_info(&application);
        // SAFETY: the loader is alive.
        let offered = unsafe { loader.enumerate_instance_extension_properties(None) }?;
        let mut extensions: Vec<_> = OPTIONAL_EXTENSIONS
            .into_iter()
            .filter(|name| offers(&offered, name))
            .collect();
        let layers = [VALIDATION_LAYER.as_ptr()];
        if extensions.contains(&khr::portability_enumeration::NAME) {
            info = info.flags(vk::InstanceCreateFlags::ENUMERATE_PORTABILITY_KHR);
        }
        let checks = [vk::ValidationFeatureEnableEXT::SYNCHRONIZATION_VALIDATION];
        let mut features =
            vk::ValidationFeaturesEXT::default().enabled_validation_features(&checks);
        if validation.is_some() {
            extensions.extend([ext::debug_utils::NAME, ext::validation_features::NAME]);
            info = info.enabled_layer_names(&layers).push_next(&mut features);
        }
        let names: Vec<_> = extensions.iter().map(|name| name.as_ptr()).collect();
        // SAFETY: all that `info` points to outlives the call.
        let raw = unsafe { loader.create_instance(&info.enabled_extension_names(&names), None) }
            .map_err(|error| match error {
                vk::Result::ERROR_INCOMPATIBLE_DRIVER => {
                    Error::Other("no Vulkan driver is installed".into())
                }
                error => error.into(),
            })?;
        let utils = validation.map(|it| {
            (
                ext::debug_utils::Instance::new(&loader, &raw),
                it.messenger(),
            )
        });
        let mut instance = Self {
            raw,
            messenger: None,
            _validation: validation.cloned(),
            extensions,
            loader,
            is_borrowed: false,
        };
        if let Some((utils, info)) = utils {
            // SAFETY: the extension is enabled, and the instance holds the messages that `info`
            // points to.
            let messenger = unsafe { utils.create_debug_utils_messenger(&info, None) }?;
            instance.messenger = Some((utils, messenger));
        }
        Ok(instance)
    }

    /// # Safety
    /// The system's loader made it, and it outlives the result.
    pub(crate) unsafe fn borrowed(handle: vk::Instance) -> Result<Self> {
        let loader = crate::loader::load()?;
        Ok(Self {
            // SAFETY: the caller's promise.
            raw: unsafe { ash::Instance::load(loader.static_fn(), handle) },
            messenger: None,
            _validation: None,
            extensions: Vec::new(),
            loader,
            is_borrowed: true,
        })
    }

    pub(crate) fn has(&self, extension: &CStr) -> bool {
        self.extensions.contains(&extension)
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        // SAFETY: every device holds the instance, so all are gone.
        unsafe {
            if let Some((utils, messenger)) = &self.messenger {
                utils.destroy_debug_utils_messenger(*messenger, None);
            }
            if !self.is_borrowed {
                self.raw.destroy_instance(None);
            }
        }
    }
}
