//! Ties each launch's argument to the kernels that take it, so that a test can compare the two layouts.

#[cfg(test)]
pub(crate) mod check;

use spmv_core::Precision;

/// A `repr(C)` structure that kernels take as their one parameter. Only [`mirror!`] implements it.
///
/// # Safety
/// It has the layout of the parameter of each function that it is taken by.
pub(crate) unsafe trait Argument {
    /// Stems of `.cu` files, each with how the names of those functions start.
    const FUNCTIONS: &[(&str, &str)];
    /// The precision in their names, if the structure has one.
    const PRECISION: Option<Precision>;

    fn is_taken_by(file: &str, function: &str) -> bool {
        let mut words = function.as_bytes().split(|&byte| byte == b'_');
        Self::FUNCTIONS.iter().any(|&(own, start)| own == file && function.starts_with(start))
            && Self::PRECISION.is_none_or(|own| words.any(|word| word == own.name().as_bytes()))
    }
}

/// Says that a `repr(C)` structure mirrors one of the device's, with these fields under the same names.
///
/// `mirror!(Job<T> { product, lanes } for "file": "start_")` makes it the [`Argument`] of the functions in `file.cu`
/// whose names start so, and adds a test in which nvcc checks its size, and each field's offset, size and kind,
/// against each of them. Without `for`, it is only a part of such arguments.
macro_rules! mirror {
    ($name:ident $(<$scalar:ident>)? { $($field:ident),+ }) => {
        #[cfg(test)]
        impl $(<$scalar: spmv_core::Scalar + $crate::device::check::Field>)? $crate::device::check::Field
            for $name $(<$scalar>)?
        {
            fn leaves(path: &str, offset: usize) -> Vec<$crate::device::check::Leaf> {
                // This compiles only if every field is named.
                let _ = |Self { $($field: _),+ }: Self| ();
                [$($crate::device::check::leaves_of(
                    |whole: &Self| &whole.$field,
                    &format!("{path}.{}", stringify!($field)),
                    offset + std::mem::offset_of!(Self, $field),
                )),+]
                .concat()
            }
        }
    };
    ($name:ident $(<$scalar:ident>)? { $($field:ident),+ } for $($file:literal: $start:literal),+) => {
        $crate::device::mirror!($name $(<$scalar>)? { $($field),+ });

        // SAFETY: the test below checks it.
        unsafe impl $(<$scalar: spmv_core::Scalar>)? $crate::device::Argument for $name $(<$scalar>)? {
            const FUNCTIONS: &[(&str, &str)] = &[$(($file, $start)),+];
            const PRECISION: Option<spmv_core::Precision> = [$(Some($scalar::PRECISION),)? None][0];
        }

        #[test]
        #[allow(non_snake_case)]
        fn $name() {
            use $crate::device::check::Layout;
            $crate::device::check::assert_agreement(&[
                { $(type $scalar = f32;)? Layout::of::<$name $(<$scalar>)?>() },
                { $(type $scalar = f64;)? Layout::of::<$name $(<$scalar>)?>() },
            ]);
        }
    };
}
pub(crate) use mirror;
