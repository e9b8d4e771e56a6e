#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = formats::text(bytes);
    let _ = (formats::pfile::parse(&text), formats::gacode::parse(&text));
    let _ = (formats::table::parse(&text), formats::gacode::surfaces(&text));
});
