//! Bindings generated from the WIT files.

#[allow(unsafe_code, reason = "generated code")]
pub mod function {
    wit_bindgen::generate!({
        world: "match-function",
        pub_export_macro: true,
        export_macro_name: "export_match_function",
    });
    pub use export_match_function as export;
}

#[allow(unsafe_code, reason = "generated code")]
pub mod evaluator {
    wit_bindgen::generate!({
        world: "evaluator",
        pub_export_macro: true,
        export_macro_name: "export_evaluator_world",
        with: {
            "matchwright:function/types@1.1.0": super::function::matchwright::function::types,
            "matchwright:function/diagnostics@1.1.0":
                super::function::matchwright::function::diagnostics,
        },
    });
    pub use export_evaluator_world as export;
}
