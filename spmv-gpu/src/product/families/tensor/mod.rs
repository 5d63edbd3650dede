//! SpMM on the tensor cores, with each row of X shared among eight rows of the matrix.

mod format;
mod shares;

use format::{Blocks, Format};
use shares::{HEIGHT, Shares};
use spmv_core::product::Refresh;
use spmv_core::{KernelInfo, Parameter, Precision, Result, Scalar, Unsupported};

use crate::device::{DevicePointer, Image, WARP, image, mirror, pointer_or_null};
use crate::product::shared::{ORDER, Order, Panel, Panels, Product, RowMajorX, WARPS, block_threads};
use crate::product::{Algorithm, Call, Kernel, Setup};

const IMAGE: Image = image!("tensor_spmm");
const WIDE: Image = image!("tensor_wide");
/// The block that the wide function is compiled for.
const WIDE_THREADS: usize = 128;
/// From this k on, f32 keeps enough lanes of the wide function busy.
const LEAST_WIDE: usize = 65;
/// About how many different columns a warp takes of a long group.
const PIECE: Parameter = Parameter::choice("piece", &[32, 64, 128, 256, 512, 1024]);
const DEFAULT_PIECES: (usize, usize) = (128, 1024);
/// The warps for each multiprocessor that the default piece aims at.
const WARPS_PER_MULTIPROCESSOR: usize = 256;
/// One part in this many of those keeps a multiprocessor so busy that more gain less than joining them costs.
const FILLING_SHARE: usize = 16;
/// The columns of X in a tile.
const TILE: usize = 8;
/// The most tiles in a panel. Narrower panels read the matrix more often, but give a small one more warps.
const TILES: Parameter = Parameter::choice("tiles", &[1, 2, 4]);
/// Pieces with up to this many steps, on average, wait more for their start than for their steps.
const FEW_STEPS: usize = 24;
/// How many pieces ahead the matrix is then prefetched.
const LEAD: usize = 2000;
/// An order must save this many rows of X for each row of Y, which it scatters.
const WORTHWHILE_ORDER: f64 = 0.45;
/// The sums of cut groups may take one part in this many of the entries' bytes, or so many bytes in all.
const SLOT_ROOM: (usize, usize) = (6, 1 << 20);

pub(crate) fn tensor(name: &'static str) -> Kernel {
    let info: KernelInfo = KernelInfo::new(name, "eight rows share each row of X, on the tensor cores");
    Kernel::new(
        info.with_parameter(PIECE).with_parameter(TILES).with_parameter(WARPS).with_parameter(ORDER),
        prepare,
        prepare,
    )
}

/// `TensorProduct` of `tensor_spmm.cu`.
#[repr(C)]
struct Job<T: Scalar> {
    product: Product<T>,
    blocks: Blocks<T>,
    order: DevicePointer<u32>,
    lead: u32,
}

mirror!(Job<T> { product, blocks, order, lead } for "tensor_spmm": "tensor_", "tensor_wide": "wide_");

struct Tensor<T: Scalar> {
    format: Format<T>,
    order: Option<Order>,
    panels: Panels,
    threads: usize,
    x: RowMajorX<T>,
    lead: u32,
}

/// It aims at so many `warps`. Where the groups alone nearly fill the device, it cuts none of a usual length.
fn default_piece(rows: usize, entries: usize, warps: usize) -> usize {
    let usual_group: usize =
        if rows / HEIGHT >= warps / FILLING_SHARE { 4 * entries / rows.max(1) } else { 0 };
    (entries / warps).max(usual_group).clamp(DEFAULT_PIECES.0, DEFAULT_PIECES.1)
}

fn prepare<T: Scalar>(setup: Setup<'_, T>) -> Result<Box<dyn Algorithm<T>>> {
    let Setup { matrix, problem, info, executor } = setup;
    if problem.is_transposed() {
        return Err(Unsupported::Transpose.into());
    }
    let tiles: usize = problem.k().div_ceil(TILE).next_power_of_two().min(info.setting(&TILES).unwrap_or(4));
    let is_wide: bool =
        T::PRECISION == Precision::F32 && problem.k() >= LEAST_WIDE && info.setting(&TILES).is_none();
    let panels = |batch: usize| match is_wide {
        true => Panels::new(setup, &WIDE, "wide_f32"),
        false => {
            Panels::of_width(setup, &IMAGE, &format!("tensor_{}_{tiles}_{batch}", T::PRECISION), tiles * TILE)
        }
    };
    let (usual, warps): (Panels, usize) =
        (panels(4)?, executor.multiprocessors()? * WARPS_PER_MULTIPROCESSOR);
    let extent: (usize, usize) = usual.extent::<T>();
    let slot_room: usize =
        (matrix.nnz() * (size_of::<u32>() + size_of::<T>()) / SLOT_ROOM.0).max(SLOT_ROOM.1);
    let (piece, most_slots): (usize, usize) = match info.setting(&PIECE) {
        Some(piece) => (piece, usize::MAX),
        None => (
            default_piece(matrix.rows(), matrix.nnz(), warps),
            slot_room / (HEIGHT * extent.0 * size_of::<T>()),
        ),
    };
    let saves_rows = |before: f64, after: f64| {
        (before - after) * matrix.nnz() as f64 >= WORTHWHILE_ORDER * matrix.rows() as f64
    };
    let order: Option<Order> = Order::wanted(setup, saves_rows)?.map(|(order, _)| order);
    let format: Format<T> = Order::applied(order.as_ref(), setup, |setup| {
        Format::new(setup, Shares::new(setup, piece, most_slots, extent)?)
    })?;
    // A product reads the format before it waits for the launch before it.
    executor.synchronize()?;
    let has_short_pieces: bool = format.steps() <= FEW_STEPS * format.pieces() && format.pieces() > warps / 2;
    // With one tile, a matrix of fewer pieces loses more to the prefetches than they hide.
    let prefetches: bool = has_short_pieces && (tiles > 1 || format.pieces() > warps);
    Ok(Box::new(Tensor {
        format,
        order,
        // A warp loads four steps at once, or eight if it has the registers. Short pieces need those for more warps.
        panels: if tiles == 1 && !has_short_pieces { panels(8)? } else { usual },
        threads: if is_wide { WIDE_THREADS } else { block_threads(info) },
        x: RowMajorX::new(setup)?,
        lead: if prefetches { LEAD as u32 } else { 0 },
    }))
}

impl<T: Scalar> Algorithm<T> for Tensor<T> {
    fn apply(&mut self, call: Call<'_, T>) -> Result<()> {
        let product: Product<T> = Product::new(&call, self.x.of(call.x)?);
        let panel: &Panel = self.panels.suited_to(&product);
        let order: DevicePointer<u32> = pointer_or_null(self.order.as_ref().map(|order| &order.rows));
        let job: Job<T> = Job { product, blocks: self.format.blocks(), order, lead: self.lead };
        let blocks: usize = (self.format.pieces() * WARP).div_ceil(self.threads);
        // SAFETY: the format and the order are those of the matrix, and the function suits the checked operands.
        unsafe { panel.function.launch((blocks, panel.count), self.threads, &job) }
    }

    fn refresh(&mut self, setup: Setup<'_, T>) -> Result<Refresh> {
        Order::applied(self.order.as_ref(), setup, |setup| self.format.refresh(setup.matrix))
            .map(|()| Refresh::Copied)
    }

    fn bytes(&self) -> usize {
        self.format.bytes() + self.order.as_ref().map_or(0, Order::bytes) + self.x.bytes()
    }
}
