//! What must hold for any file, with little memory.

use std::alloc::{GlobalAlloc, Layout, System};
use std::ptr;

use spmv_core::{Csr, Error, io};

/// Refuses large blocks, so that a huge size in a header takes the way of a real lack of memory.
struct Scarce;

#[global_allocator]
static ALLOCATOR: Scarce = Scarce;

// SAFETY: every block is the system's, and null is how an allocator refuses.
unsafe impl GlobalAlloc for Scarce {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are the same.
        if layout.size() > 4 << 20 { ptr::null_mut() } else { unsafe { System.alloc(layout) } }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the block came from `System`.
        unsafe { System.dealloc(block, layout) }
    }
}

/// The file is refused by its name, or gives a matrix that we write and read back unchanged.
pub fn check_file(name: &str, bytes: &[u8]) {
    let matrix: Csr<f64> = match io::read_sparse_from(name, bytes) {
        Ok(file) => file.matrix,
        Err(error) => return assert!(matches!(error, Error::File { .. }), "{error}"),
    };
    let write = |matrix: &Csr<f64>| {
        let mut text: Vec<u8> = Vec::new();
        io::write_sparse(&mut text, matrix.view()).expect("memory takes any text");
        text
    };
    let text: Vec<u8> = write(&matrix);
    assert_eq!(write(&io::read_sparse_from("again.mtx", &text[..]).expect("we wrote it").matrix), text);
}
