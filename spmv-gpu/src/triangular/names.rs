// Every GPU kernel of the triangular solve, ours first. A build without CUDA includes this too, to say what it lacks.
registry! {
    "gpu-triangular-auto" => auto,
    "gpu-triangular-levels" => levels::levels,
    "gpu-triangular-sync-free" => sync_free::sync_free,
    "gpu-triangular-blocks" => blocks::blocks,
    "cusparse-triangular" => cusparse::solve::<false>,
    "cusparse-triangular-stored" => cusparse::solve::<true>,
}
