//! Turns the driver's errors into results. Without that, wgpu's default handler would panic.

use wgpu::ErrorFilter;

use crate::error::{Error, Result};

/// Catches the errors that a device reports on this thread from now on.
pub struct ErrorScope(Option<[wgpu::ErrorScopeGuard; 3]>);

impl ErrorScope {
    /// A browser reports errors only later, and to the host's handler, so there it catches nothing.
    pub fn push(device: &wgpu::Device) -> Self {
        let filters = [ErrorFilter::Validation, ErrorFilter::Internal, ErrorFilter::OutOfMemory];
        Self((!cfg!(target_family = "wasm")).then(|| filters.map(|filter| device.push_error_scope(filter))))
    }

    /// Fails if the device has reported an error. A lack of memory comes first, since other errors follow from it.
    pub fn pop(mut self) -> Result<()> {
        let errors = self.0.take().into_iter().flatten().rev().map(|scope| pollster::block_on(scope.pop()));
        errors.fold(None, Option::or).map_or(Ok(()), |error| Err(Error::Driver(one_line(&error))))
    }
}

impl Drop for ErrorScope {
    /// wgpu wants the innermost scope closed first.
    fn drop(&mut self) {
        self.0.take().into_iter().flatten().rev().for_each(drop);
    }
}

pub fn one_line(error: &wgpu::Error) -> String {
    error.to_string().split_whitespace().collect::<Vec<_>>().join(" ")
}
