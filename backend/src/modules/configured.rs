//! A module with the parameters that it runs with.

use super::{error::ModuleError, version::ModuleVersion};

#[derive(Clone, PartialEq)]
pub(crate) struct Configured {
    pub(crate) module: ModuleVersion,
    /// A JSON object.
    pub(crate) parameters: String,
}

impl Configured {
    /// Has the module check the parameters, so that a mistake is refused before any round.
    pub(crate) async fn check(&self) -> Result<(), ModuleError> {
        if self.module.code.is_stock() && self.parameters == "{}" {
            return Ok(());
        }
        let (code, parameters) = (&self.module.code, self.parameters.clone());
        let module = code.module().await?;
        Ok(code.run(move |limits| module.check_parameters(&parameters, limits)).await?)
    }
}
