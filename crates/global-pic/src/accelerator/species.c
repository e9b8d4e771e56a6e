// Sorting and moving one species' markers, and their sums in shells of radius.

// None of these deposits, but the mesh's code refers to it.
FUNCTION void add_point(Sink sink, uint node, const real* at, const real* weights) {}

KERNEL void count_bins(IN(real) state, uint count, OUT(uint) keys, OUT(uint) counts) {
    uint marker = ITEM;
    if (marker >= count) return;
    real place[MOVING];
    UNROLLED (int part = 0; part < MOVING; part++) place[part] = state[AT(PARTS, marker, part)];
    uint key = bin_of(place, state[AT(PARTS, marker, MOMENT)]);
    keys[marker] = key;
    count_up(counts + key, 1u);
}

// Turns each bin's count into its first place. It is one work-group.
KERNEL void scan_bins(OUT(uint) counts) {
    SHARED uint totals[GROUP];
    uint each = (BINS + GROUP - 1) / GROUP, sum = 0, start = 0;
    for (uint bin = LANE * each; bin < (LANE + 1) * each && bin < BINS; bin++) sum += counts[bin];
    totals[LANE] = sum;
    SYNC();
    for (uint lane = 0; lane < LANE; lane++) start += totals[lane];
    for (uint bin = LANE * each; bin < (LANE + 1) * each && bin < BINS; bin++) {
        uint own = counts[bin];
        counts[bin] = start, start += own;
    }
}

KERNEL void fill_bins(IN(real) state, uint count, IN(uint) keys, OUT(uint) starts, OUT(real) sorted) {
    uint marker = ITEM;
    if (marker >= count) return;
    uint place = count_up(starts + keys[marker], 1u);
    UNROLLED (int part = 0; part < PARTS; part++) sorted[AT(PARTS, place, part)] = state[AT(PARTS, marker, part)];
}

// Copies `width` values of the markers at `places` to `rows` or, `inward`, from them: the state, the stage, the total.
KERNEL void transfer(OUT(real) state, OUT(real) staged, OUT(real) totals, IN(uint) places, uint count, uint width,
        OUT(real) rows, uint inward) {
    if (ITEM >= (size)count * width) return;
    uint marker = places[ITEM / width], part = ITEM % width;
    GLOBAL real* value = part < PARTS ? state + AT(PARTS, marker, part)
        : part < PARTS + MOVING       ? staged + AT(PARTS, marker, part - PARTS)
                                      : totals + AT(MOVING, marker, part - PARTS - MOVING);
    if (inward) {
        *value = rows[ITEM];
    } else {
        rows[ITEM] = *value;
    }
}

FUNCTION int shell_of(real radius, double inner, double per_radius, int shells) {
    return (int)fmin(fmax((radius - inner) * per_radius, 0.0), shells - 1.0);
}

// The sum of one quantity in the last shell that an item has met.
typedef struct {
    int shell;
    double sum;
} Run;

// Every item of a group gives the `count` values of a marker, or a shell of −1. Sorted markers share a few shells, so
// item 32 s + v then sums value v over the shells that are s modulo GROUP/32, and seldom has to add atomically.
FUNCTION void add_to_shells(LOCAL double* stash, LOCAL int* shells, int shell, const double* values, int count, Run* run,
        GLOBAL double* sums, bool last) {
    SYNC();
    shells[LANE] = shell;
    UNROLLED (int n = 0; n < count; n++) stash[LANE * count + n] = values[n];
    SYNC();
    int own = LANE % 32;
    for (int lane = 0; lane < GROUP && own < count; lane++) {
        if (shells[lane] < 0 || shells[lane] % (GROUP / 32) != LANE / 32) continue;
        if (shells[lane] != run->shell && run->sum != 0) add_double(sums + run->shell * count + own, run->sum), run->sum = 0;
        run->shell = shells[lane], run->sum += stash[lane * count + own];
    }
    if (last && run->sum != 0) add_double(sums + run->shell * count + own, run->sum);
}

// The `Moments` of moments.rs.
KERNEL void sum_moments(IN(real) state, uint count, IN(quad) tables, IN(real) potentials, double inner,
        double per_radius, int shell_count, OUT(double) sums) {
    SHARED double stash[GROUP * 8];
    SHARED int shells[GROUP];
    Run run = {0, 0};
    for (uint turn = 0; turn < CHUNK; turn++) {
        uint marker = MARKER(turn) < count ? MARKER(turn) : 0;
        real place[MOVING];
        UNROLLED (int part = 0; part < MOVING; part++) place[part] = state[AT(PARTS, marker, part)];
        Motion seen = motion(place, state[AT(PARTS, marker, MOMENT)], state[AT(PARTS, marker, VOLUME)], true, true, tables, potentials);
        double weight = place[WEIGHT], background = seen.background, flux = weight * seen.outflow;
        double values[8] = {weight, weight * seen.energy, fabs(weight), background, background * seen.outflow * seen.outflow,
            flux * seen.energy, flux, flux * seen.speed};
        int shell = MARKER(turn) < count ? shell_of(place[RADIUS], inner, per_radius, shell_count) : -1;
        add_to_shells(stash, shells, shell, values, 8, &run, sums, turn == CHUNK - 1);
    }
}

// As in patches.rs.
FUNCTION int patch_of(const real* place, double pitch, int sectors, int stripes) {
    double poloidal = place[POLOIDAL] + 0.5;
    int sector = (int)fmin(fmax(poloidal * sectors, 0.0), sectors - 1.0);
    double line = place[TOROIDAL] - pitch * (poloidal - (sector + 0.5) / sectors);
    return sector * stripes + (int)fmin((line - floor(line)) * stripes, stripes - 1.0);
}

// The `Sums` of sources.rs. Each marker's p M and its patch are left in `kept`. A shell's `surfaces` are its B and its lengths
// at ANGLES points, its strongest B, its 1/T and its pitch.
KERNEL void sum_sources(IN(real) state, uint count, IN(quad) tables, IN(real) potentials, double inner,
        double per_radius, int shell_count, int sectors, int stripes, OUT(double) sums, IN(double) surfaces,
        double slowness, OUT(real) kept) {
    SHARED double stash[GROUP * 22];
    SHARED int shells[GROUP];
    Run run = {0, 0};
    for (uint turn = 0; turn < CHUNK; turn++) {
        uint marker = MARKER(turn) < count ? MARKER(turn) : 0;
        real place[MOVING], moment = state[AT(PARTS, marker, MOMENT)], time = 0;
        UNROLLED (int part = 0; part < MOVING; part++) place[part] = state[AT(PARTS, marker, part)];
        Motion seen = motion(place, moment, state[AT(PARTS, marker, VOLUME)], false, false, tables, potentials);
        int shell = shell_of(place[RADIUS], inner, per_radius, shell_count);
        GLOBAL const double* surface = surfaces + shell * (2 * ANGLES + 3);
        int own = shell * sectors * stripes + patch_of(place, surface[2 * ANGLES + 2], sectors, stripes);
        double speed = seen.speed * slowness, trapping = 2 * (moment * slowness * slowness), values[22];
        double square = speed * speed + trapping * seen.field, inverse_temperature = surface[2 * ANGLES + 1];
        for (int n = 0; n < ANGLES; n++) {
            time += (real)surface[ANGLES + n] / sqrt(fmax((real)square - (real)trapping * (real)surface[n], R(1e-20)));
        }
        double orbit = square > trapping * surface[2 * ANGLES] ? copysign(1.0, speed) / time : 0;
        double moments[4] = {1, speed / seen.field, orbit, seen.energy * inverse_temperature};
        UNROLLED (int row = 0; row < 4; row++) {
            UNROLLED (int n = 0; n < 4; n++) values[5 * row + n] = seen.background * moments[row] * moments[n];
            values[5 * row + 4] = place[WEIGHT] * moments[row];
            if (MARKER(turn) < count) kept[AT(PARTS, marker, row)] = seen.background * moments[row];
        }
        if (MARKER(turn) < count) kept[AT(PARTS, marker, 4)] = own;
        values[20] = seen.background * inverse_temperature * seen.rates[RADIUS], values[21] = fabs(place[WEIGHT]);
        add_to_shells(stash, shells, MARKER(turn) < count ? own : -1, values, 22, &run, sums, turn == CHUNK - 1);
    }
}

// Multiplies each weight by `factor` and, if `corrected`, applies its patch's correction with what `sum_sources` kept.
KERNEL void reweigh(OUT(real) state, uint count, double factor, uint corrected, IN(double) corrections, IN(real) kept) {
    uint marker = ITEM;
    if (marker >= count) return;
    double weight = factor * state[AT(PARTS, marker, WEIGHT)];
    if (corrected) {
        int own = (int)kept[AT(PARTS, marker, 4)];
        weight *= corrections[5 * own + 4];
        UNROLLED (int row = 0; row < 4; row++) weight += corrections[5 * own + row] * kept[AT(PARTS, marker, row)];
    }
    state[AT(PARTS, marker, WEIGHT)] = weight;
}
