//! What a compiled match function and a compiled evaluator have in common.

/// Parameters as a module gets them: none given is the empty object.
pub(crate) fn parameters(json: &str) -> &str {
    if json.trim().is_empty() { "{}" } else { json }
}

/// Defines the type of a compiled module of one world, with what both worlds can do.
macro_rules! compiled_module {
    ($(#[$doc:meta])* $name:ident, $linked:ident, $exports:ident) => {
        $(#[$doc])*
        #[derive(Clone)]
        pub struct $name {
            sandbox: $crate::sandbox::Sandbox,
            linked: $linked<$crate::sandbox::State<Job>>,
        }

        impl $name {
            pub(crate) fn link(
                sandbox: $crate::sandbox::Sandbox,
                linker: &Linker<State<Job>>,
                component: &wasmtime::component::Component,
            ) -> wasmtime::Result<Self> {
                let linked = $linked::new(linker.instantiate_pre(component)?)?;
                // The types of exports are checked only on an instance. A limit that this one
                // reaches proves nothing, since the operator's may be higher.
                match sandbox.ask(&Limits::default(), |store| linked.instantiate(store)) {
                    Err(RunError::Trapped(cause)) => Err(wasmtime::Error::msg(cause)),
                    _ => Ok(Self { sandbox, linked }),
                }
            }

            /// The JSON Schema of the module's parameters.
            pub fn parameter_schema(&self, limits: &Limits) -> Result<serde_json::Value, RunError> {
                let schema = self.sandbox.ask(limits, |store| {
                    let instance = self.linked.instantiate(&mut *store)?;
                    instance.$exports().call_parameter_schema(store)
                })?;
                serde_json::from_str(&schema).map_err(|error| {
                    RunError::Mistake(format!("the module's parameter schema is not JSON: {error}"))
                })
            }

            /// Has the module check a JSON object. Its refusal is a [`RunError::Parameters`].
            pub fn check_parameters(&self, json: &str, limits: &Limits) -> Result<(), RunError> {
                let verdict = self.sandbox.ask(limits, |store| {
                    let instance = self.linked.instantiate(&mut *store)?;
                    let json = $crate::compiled::parameters(json);
                    instance.$exports().call_check_parameters(store, json)
                })?;
                verdict.map_err(|refusal| RunError::Parameters($crate::error::message(&refusal)))
            }
        }

        impl std::fmt::Debug for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.debug_struct(stringify!($name)).finish_non_exhaustive()
            }
        }
    };
}
pub(crate) use compiled_module;
