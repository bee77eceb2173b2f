//! Structs that Rust and a shader both declare, under the same name. A test compares their offsets.

#[cfg(test)]
pub trait Shared {
    const NAME: &str;
    const FIELDS: &[(&str, usize)];
}

/// Declares such a struct. Fields that start with `_` are padding.
macro_rules! shared {
    ($(#[$doc:meta])* struct $name:ident { $($field:ident: $type:ty,)+ }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
        #[repr(C)]
        pub struct $name { $(pub $field: $type,)+ }

        #[cfg(test)]
        impl $crate::render::gpu::shared_struct::Shared for $name {
            const NAME: &str = stringify!($name);
            const FIELDS: &[(&str, usize)] = &[$((stringify!($field), std::mem::offset_of!($name, $field)),)+];
        }
    };
}
pub(crate) use shared;
