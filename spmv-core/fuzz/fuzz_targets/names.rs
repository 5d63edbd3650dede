//! Generators and kernel ids: whatever parses has a text that means the same.

#![no_main]

use spmv_core::generate::Generator;
use spmv_core::{Extent, KernelInfo, Parameter};

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(generator) = text.parse::<Generator>() {
        let name: String = generator.to_string();
        assert_eq!(name.parse::<Generator>().expect("we wrote it").to_string(), name);
        let Extent { rows, cols, entries } = generator.extent();
        if rows + cols + entries < 1e4 {
            _ = generator.generate();
        }
    }
    let kernel: KernelInfo = KernelInfo::new("cpu-a", "")
        .with_parameter(Parameter::range("parts", 1, 4096))
        .with_parameter(Parameter::choice("lead", &[0, 16, 64]));
    let select = |id: &str| KernelInfo::select([kernel.clone()], id).map(|selected| selected.id());
    if let Ok(id) = select(text) {
        assert_eq!(select(&id).expect("we wrote it"), id);
    }
});
