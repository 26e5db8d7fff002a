//! Modules that compile in no time.

pub const IDLES: &str = "i32.const 0";
pub const FAILS: &str = "i32.const 16";
pub const CRASHES: &str = "unreachable";
pub const BURNS: &str = "(loop (br 0)) i32.const 0";
pub const TAKES_4_MIB: &str = "(drop (memory.grow (i32.const 64))) i32.const 0";

/// A match function that accepts any parameters, and whose run does one of the above.
pub fn tiny(run: &str) -> Vec<u8> {
    wat::parse_str(tiny_text(run)).unwrap()
}

/// As [`tiny`], but it refuses the parameters `{}`, so a push does not try it out.
pub fn untried(run: &str) -> Vec<u8> {
    let check = "(select (i32.const 16) (i32.const 0) (i32.eq (local.get 1) (i32.const 2)))";
    wat::parse_str(component(run, check)).unwrap()
}

pub fn tiny_text(run: &str) -> String {
    component(run, IDLES)
}

fn component(run: &str, check: &str) -> String {
    format!(
        r#"(component
            (import "matchwright:function/round@1.0.0" (instance $round
                (export "input" (type (sub resource)))
                (export "output" (type (sub resource)))))
            (alias export $round "input" (type $input))
            (alias export $round "output" (type $output))
            (core module $code
                (memory (export "memory") 2)
                ;; At 0 is Ok, at 16 Err("boom"), and at 32 the text "{{}}".
                (data (i32.const 16) "\01\00\00\00\40\00\00\00\04\00\00\00")
                (data (i32.const 32) "\44\00\00\00\02\00\00\00")
                (data (i32.const 64) "boom{{}}")
                (func (export "realloc") (param i32 i32 i32 i32) (result i32) i32.const 1024)
                (func (export "run") (param i32 i32) (result i32) {run})
                (func (export "schema") (result i32) i32.const 32)
                (func (export "check") (param i32 i32) (result i32) {check}))
            (core instance $core (instantiate $code))
            (alias core export $core "memory" (core memory $memory))
            (alias core export $core "realloc" (core func $realloc))
            (func $run (param "input" (own $input)) (param "output" (own $output))
                (result (result (error string)))
                (canon lift (core func $core "run") (memory $memory)))
            (func $schema (result string) (canon lift (core func $core "schema") (memory $memory)))
            (func $check (param "json" string) (result (result (error string)))
                (canon lift (core func $core "check") (memory $memory) (realloc $realloc)))
            (instance $all
                (export "run" (func $run))
                (export "parameter-schema" (func $schema))
                (export "check-parameters" (func $check)))
            (export "matchwright:function/matching@1.0.0" (instance $all)))"#
    )
}

/// The same module as another file, by a custom section of this size.
pub fn padded(mut wasm: Vec<u8>, bytes: usize) -> Vec<u8> {
    wasm.push(0);
    prost::encode_length_delimiter(2 + bytes, &mut wasm).unwrap();
    wasm.extend(b"\x01x");
    wasm.resize(wasm.len() + bytes, 7);
    wasm
}

pub fn pairs() -> Vec<u8> {
    matchwright_host::stock("pairs").unwrap().into()
}
