//! Every backend of the particles, held to the reference and to the physics. The expected figures are NIST PSTAR's,
//! the formulas' own, or those of an independent prototype of the model.

use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use spmv_core::particles::{Beam, IN_FLIGHT, LEFT, Material, Model, STOPPED, Serial, Slab, Transport};
use spmv_cpu::particles::CpuTransport;
use spmv_cpu::{Executor, Isa};

const PROTON_MASS: f64 = 938.272_088_16;

pub(crate) type Start = dyn Fn() -> Box<dyn Transport>;

pub(crate) fn on_cpu(isa: Isa, test: fn(&Start)) {
    test(&move || Box::new(CpuTransport::new(&Executor::default().with_isa(isa).unwrap())));
}

#[cfg(feature = "cuda")]
pub(crate) fn on_gpu(test: fn(&Start)) {
    let gpu = spmv_gpu::Executor::open(0).unwrap();
    test(&move || Box::new(spmv_gpu::particles::GpuTransport::new(&gpu).unwrap()));
}

fn model(change: impl FnOnce(&mut Slab)) -> Model {
    let mut slab = Slab::default();
    change(&mut slab);
    Model::new(&slab).unwrap()
}

fn holding(start: &Start, beam: &Beam) -> Box<dyn Transport> {
    let mut transport = start();
    transport.upload(beam).map(|()| transport).unwrap()
}

fn serial() -> Box<dyn Transport> {
    Box::new(Serial::default())
}

fn after(transport: &mut dyn Transport, model: &Model, steps: std::ops::Range<u32>) -> Beam {
    let mut beam = Beam::pencil(3).unwrap();
    steps.for_each(|number| transport.step(model, number).unwrap());
    transport.download(&mut beam).map(|()| beam).unwrap()
}

fn energies(beam: &Beam) -> Vec<f64> {
    let q = |at: usize| beam.momenta().iter().map(|axis| axis[at].powi(2)).sum::<f64>();
    (0..beam.len()).map(|at| PROTON_MASS * ((1.0 + q(at)).sqrt() - 1.0)).collect()
}

fn depths_in_mm(beam: &Beam) -> Vec<f64> {
    beam.positions()[2].iter().map(|z| 1e3 * (z - 0.02)).collect()
}

fn angles_in_mrad(beam: &Beam, axis: usize) -> Vec<f64> {
    beam.momenta()[axis]
        .iter()
        .zip(beam.momenta()[2])
        .map(|(across, along)| 1e3 * across.atan2(*along).abs())
        .collect()
}

fn mean_and_deviation(values: &[f64]) -> (f64, f64) {
    let mean = values.iter().sum::<f64>() / values.len() as f64;
    (mean, (values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / values.len() as f64).sqrt())
}

fn quantile(mut values: Vec<f64>, share: f64) -> f64 {
    let at = (share * values.len() as f64) as usize;
    *values.select_nth_unstable_by(at, f64::total_cmp).1
}

#[track_caller]
fn near(found: f64, expected: f64, share: f64) {
    assert!((found / expected - 1.0).abs() <= share, "{found} is not within {share} of {expected}");
}

/// In every direction, from rest to 2 GeV, inside the slab and out, and with some already finished.
fn ragged(count: usize) -> Beam {
    let random = &mut SmallRng::seed_from_u64(count as u64);
    let labels = (0..count)
        .map(|_| [IN_FLIGHT, IN_FLIGHT, IN_FLIGHT, STOPPED, LEFT][random.random_range(0..5)])
        .collect();
    let sizes: Vec<f64> = (0..count)
        .map(|at| [0.0, 1e-160].get(at % 50).copied().unwrap_or(10f64.powf(random.random_range(-2.2..0.4))))
        .collect();
    let momenta = [(); 3].map(|()| sizes.iter().map(|size| size * random.random_range(-1.0..1.0)).collect());
    let positions = [(); 3].map(|()| {
        (0..count)
            .map(|at| [0.0, 0.01].get(at % 31).copied().unwrap_or(random.random_range(-0.001..0.011)))
            .collect()
    });
    Beam::new(labels, (0..count).map(|_| random.random()).collect(), positions, momenta).unwrap()
}

pub(crate) fn each_particle_follows_the_reference(start: &Start) {
    for (material, count) in Material::ALL.iter().zip([5000, 0, 1, 63, 65, 2049, 20_000]) {
        let model = model(|slab| (slab.material, slab.thickness, slab.seed) = (*material, 0.01, 77 << 30));
        let beam = ragged(count);
        let [found, expected] =
            [start, &serial].map(|start| after(&mut *holding(start, &beam), &model, 5..17));
        assert_eq!((found.labels(), found.ids()), (expected.labels(), expected.ids()));
        for (found, expected) in
            [(found.positions(), expected.positions()), (found.momenta(), expected.momenta())]
        {
            for at in 0..count {
                let length: f64 = expected.iter().map(|axis| axis[at].abs()).sum();
                assert!(
                    (0..3).all(|axis| (found[axis][at] - expected[axis][at]).abs() <= 1e-9 * length),
                    "{} {at}",
                    material.name
                );
            }
        }
        for at in (0..count).filter(|&at| beam.labels()[at] != IN_FLIGHT) {
            assert_eq!(found.reals().map(|array| array[at]), beam.reals().map(|array| array[at]));
        }
    }
}

pub(crate) fn the_partition_is_stable_and_idempotent(start: &Start) {
    let mut transport = start();
    assert_eq!(transport.partition().unwrap(), 0);
    let with_labels = |labels: Vec<i32>| {
        let beam = ragged(labels.len());
        Beam::new(
            labels,
            beam.ids().to_vec(),
            beam.positions().map(<[f64]>::to_vec),
            beam.momenta().map(<[f64]>::to_vec),
        )
        .unwrap()
    };
    // Out of order only across the edge of a tile or a chunk.
    let at_edges = [32, 2048, 8192]
        .map(|edge| with_labels((0..2 * edge).map(|at| if at < edge { LEFT } else { IN_FLIGHT }).collect()));
    for beam in [0, 1, 2, 1023, 2048, 70_001, 2_200_000].map(ragged).into_iter().chain(at_edges) {
        let mut order: Vec<usize> = (0..beam.len()).collect();
        order.sort_by_key(|&at| -beam.labels()[at]);
        transport.upload(&beam).unwrap();
        for _ in 0..2 {
            assert_eq!(
                transport.partition().unwrap(),
                beam.labels().iter().filter(|&&label| label < 0).count()
            );
            let found = after(&mut *transport, &model(|_| ()), 0..0);
            let particle = |beam: &Beam, at: usize| {
                (beam.labels()[at], beam.ids()[at], beam.reals().map(|array| array[at]))
            };
            assert!(
                found.len() == beam.len()
                    && order
                        .iter()
                        .enumerate()
                        .all(|(to, &from)| particle(&found, to) == particle(&beam, from))
            );
        }
        assert!(transport.bytes() as f64 <= 2.2 * (beam.len() * Beam::PARTICLE_BYTES) as f64);
    }
}

pub(crate) fn without_noise_the_track_is_the_formulas(start: &Start) {
    let quiet = model(|slab| slab.has_noise = false);
    let (mut transport, mut taken) = (holding(start, &Beam::pencil(1).unwrap()), 0);
    for (steps, energy, depth) in [
        (1, 71.794_571_414, 0.111_148_52),
        (10, 69.937_157_964, 1.105_049_10),
        (100, 50.317_942_774, 10.335_071_37),
    ] {
        let beam = after(&mut *transport, &quiet, std::mem::replace(&mut taken, steps)..steps);
        near(energies(&beam)[0], energy, 1e-7);
        near(depths_in_mm(&beam)[0], depth, 1e-7);
    }
    for (name, last, depth) in [("graphite", 265, 21.784_775), ("copper", 91, 7.418_939)] {
        let quiet = model(|slab| (slab.material, slab.has_noise) = (Material::named(name).unwrap(), false));
        let mut transport = holding(start, &Beam::pencil(1).unwrap());
        assert_eq!(after(&mut *transport, &quiet, 1..last).labels(), [IN_FLIGHT]);
        let beam = after(&mut *transport, &quiet, 0..1);
        assert_eq!(beam.labels(), [STOPPED]);
        near(depths_in_mm(&beam)[0], depth, 1e-7);
    }
}

pub(crate) fn straggling_and_angles(start: &Start) {
    let (with_tail, without) = (model(|_| ()), model(|slab| slab.has_tail = false));
    let mut transports = [(); 2].map(|()| holding(start, &Beam::pencil(100_000).unwrap()));
    let rows = [
        (0..1, 71.7945, 0.001, 0.0438, 1.67, 1.69),
        (1..10, 69.937, 0.003, 0.139, 5.34, 5.54),
        (10..100, 50.317, 0.008, 0.452, 18.95, 20.8),
    ];
    for (steps, energy, tolerance, deviation, core, central) in rows {
        let (tailed, plain) = (
            after(&mut *transports[0], &with_tail, steps.clone()),
            after(&mut *transports[1], &without, steps),
        );
        let (mean, spread) = mean_and_deviation(&energies(&tailed));
        near(mean, energy, tolerance / energy);
        near(spread, deviation, 0.02);
        for axis in 0..2 {
            let (mean, spread) = mean_and_deviation(&angles_in_mrad(&plain, axis));
            near(mean.hypot(spread), core, 0.02);
            near(quantile(angles_in_mrad(&tailed, axis), 0.6827), central, 0.02);
        }
    }
}

pub(crate) fn ranges_and_scenarios(start: &Start) {
    const COUNT: usize = 20_000;
    let finish = |name: &str, thickness: f64| {
        let model =
            model(|slab| (slab.material, slab.thickness) = (Material::named(name).unwrap(), thickness));
        let mut transport = holding(start, &Beam::pencil(COUNT).unwrap());
        assert!(
            (0..300).any(|number| transport
                .step(&model, number)
                .and_then(|()| transport.partition())
                .unwrap()
                == COUNT)
        );
        let beam = after(&mut *transport, &model, 0..0);
        let mut ids = beam.ids().to_vec();
        ids.sort_unstable();
        assert!(
            ids.into_iter().eq(0..COUNT as u32)
                && beam.reals().concat().iter().all(|value| value.is_finite())
        );
        (beam.labels().iter().filter(|&&label| label == STOPPED).count() as f64 / COUNT as f64, beam)
    };
    let (stopped, beam) = finish("graphite", 1.0);
    assert_eq!(stopped, 1.0);
    // PSTAR's range, and then the model's own, which the time step lengthens.
    near(quantile(depths_in_mm(&beam), 0.5), 21.71, 0.005);
    near(quantile(depths_in_mm(&beam), 0.5), 21.77, 0.001);
    near((quantile(depths_in_mm(&beam), 0.8413) - quantile(depths_in_mm(&beam), 0.1587)) / 2.0, 0.243, 0.03);
    near(quantile(depths_in_mm(&finish("copper", 1.0).1), 0.5), 7.46, 0.015);
    near(finish("graphite", 0.0417).0, 0.385, 0.01 / 0.385);
    let (stopped, beam) = finish("graphite", 0.03);
    assert!(stopped < 0.001);
    near(quantile(energies(&beam), 0.5), 51.01, 0.001);
}

#[test]
fn threads_and_order_change_no_bit() {
    let (beam, model) = (ragged(9000), model(|slab| slab.thickness = 0.01));
    let [one, three] = [1, 3].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let mut transport = CpuTransport::new(&Executor::from_pool(pool.into()));
        transport.upload(&beam).unwrap();
        if threads == 3 {
            transport.partition().unwrap();
        }
        let beam = after(&mut transport, &model, 0..8);
        let mut particles: Vec<_> = (0..beam.len())
            .map(|at| (beam.ids()[at], beam.reals().map(|array| array[at].to_bits())))
            .collect();
        particles.sort_unstable();
        particles
    });
    assert!(one == three);
}

#[test]
fn the_reference_partitions_and_follows_the_formulas() {
    the_partition_is_stable_and_idempotent(&serial);
    without_noise_the_track_is_the_formulas(&serial);
}

#[test]
fn stopping_powers_are_those_of_pstar() {
    let energies = [(0.5, 0.07), (1.0, 0.07), (10.0, 0.04), (70.0, 0.01), (100.0, 0.01), (250.0, 0.01)];
    let pstar = [
        ("graphite", [365.1, 229.5, 40.82, 8.549, 6.518, 3.491], [352.72, 8.5466]),
        ("copper", [165.8, 118.3, 27.08, 6.288, 4.850, 2.658], [165.83, 6.3391]),
        ("Aluminum", [254.8, 171.9, 33.75, 7.405, 5.676, 3.075], [257.36, 7.4238]),
    ];
    for (name, powers, by_formula) in pstar {
        let model = model(|slab| slab.material = Material::named(name).unwrap());
        energies
            .iter()
            .zip(powers)
            .for_each(|(&(energy, share), power)| near(model.stopping_power(energy), power, share));
        [0.5, 70.0]
            .iter()
            .zip(by_formula)
            .for_each(|(&energy, power)| near(model.stopping_power(energy), power, 3e-5));
    }
}

#[test]
fn philox_gives_its_published_words() {
    use spmv_core::particles::internal::philox;
    assert_eq!(philox([0; 4], [0; 2]), [0x6627_e8d5, 0xe169_c58d, 0xbc57_ac4c, 0x9b00_dbd8]);
    assert_eq!(philox([u32::MAX; 4], [u32::MAX; 2]), [0x408f_276d, 0x41c8_3b0e, 0xa20b_c7c6, 0x6d54_51fd]);
}

#[test]
fn bad_parameters_and_beams_are_errors() {
    let fields: [fn(&mut Slab) -> &mut f64; 5] = [
        |slab| &mut slab.thickness,
        |slab| &mut slab.time_step,
        |slab| &mut slab.material.density,
        |slab| &mut slab.material.excitation,
        |slab| &mut slab.material.fit[3],
    ];
    for (field, value) in
        fields.iter().flat_map(|field| [0.0, -1.0, f64::NAN, f64::INFINITY].map(|value| (field, value)))
    {
        let mut slab = Slab::default();
        *field(&mut slab) = value;
        assert!(Model::new(&slab).is_err());
        (slab, slab.entry) = (Slab::default(), value);
        assert_eq!(Model::new(&slab).is_ok(), value.is_finite());
    }
    let error = |label: i32, ids: usize, pz: Vec<f64>| {
        let zeros = || vec![0.0; 2];
        Beam::new(vec![0, label], vec![0; ids], [zeros(), zeros(), zeros()], [zeros(), zeros(), pz])
            .unwrap_err()
            .to_string()
    };
    assert!(error(0, 2, vec![0.0]).contains("2 labels, and 1 values of pz"));
    assert!(error(0, 3, vec![0.0; 2]).contains("3 values of id"));
    assert!(error(1, 2, vec![0.0; 2]).contains("particle 1 has the label 1"));
    assert!(error(0, 2, vec![0.0, f64::NAN]).contains("particle 1 has pz = NaN"));
    assert!(Beam::pencil(1 << 31).is_err());
}
