#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for name in ["a.txt", "a.edgelist"] {
        spmv_fuzz::check_file(name, bytes);
    }
});
