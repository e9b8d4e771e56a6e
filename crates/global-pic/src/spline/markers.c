// Markers on the splines, one to an item. Its loops follow lattice.rs, rings.rs and charts.rs. Its formulas are macros
// that those files, ellipse.rs and orbit.rs print.

typedef struct {
    int degree, planes;
    uint slabs, pitch;
    real start, per_radius, lowest, highest, last_ring, points, periods, per_period, per_radian, first_slab, last_slab;
} Lattice;

#define LATTICE(name)                                                                                                   \
    {name##_DEGREE, name##_PLANES, name##_SLABS, name##_PITCH, name##_START, name##_PER_RADIUS, name##_LOWEST,          \
        name##_HIGHEST, name##_LAST_RING, name##_POINTS, name##_PERIODS, name##_PER_PERIOD, name##_PER_RADIAN,          \
        name##_FIRST_SLAB, name##_LAST_SLAB}

// A node, the parts of its cell in r, θ and φ, and whether the point was within the lattice.
typedef struct {
    uint node;
    real at[3];
    bool inside;
} Cell;

// Four splines' values, and their slopes.
typedef struct {
    real of[2][4];
} Weights;

// Four quantities, and their derivatives with respect to r, θ and φ.
typedef struct {
    real of[4][4];
} Found;

FUNCTION Weights weights(int degree, real t, real scale) {
    Weights found;
    if (degree == 2) QUADRATIC(found, t, scale);
    else CUBIC(found, t, scale);
    return found;
}

// Those of the mesh along φ.
FUNCTION Weights along_mesh(real t) {
    if (!HARMONIC) return weights(MESH_DEGREE, t, MESH_PER_RADIAN);
    pair wave = turned(t * MESH_TURNS);
    Weights found = {{{wave.x, wave.y, 0, 0}, {-wave.y * MESH_NUMBER, wave.x * MESH_NUMBER, 0, 0}}};
    return found;
}

FUNCTION Cell locate(Lattice lattice, real radius, real poloidal, real toroidal) {
    if (lattice.planes > 1) toroidal = toroidal * lattice.periods - floor(toroidal * lattice.periods);
    real slab = limited(floor(toroidal * lattice.per_period), lattice.first_slab, lattice.last_slab);
    real wanted = (radius - lattice.start) * lattice.per_radius, across = limited(wanted, lattice.lowest, lattice.highest);
    real ring = limited(floor(across), 0, lattice.last_ring), around = (poloidal - floor(poloidal)) * lattice.points;
    uint row = (uint)ring * lattice.slabs + (uint)(slab - lattice.first_slab);
    Cell cell = {row * lattice.pitch + (uint)limited(around, 0, lattice.points),
        {across - ring, around - floor(around), toroidal * lattice.per_period - slab}, across == wanted};
    return cell;
}

FUNCTION Found interpolate(Lattice lattice, GLOBAL const quad* nodes, Cell cell) {
    Weights across = weights(lattice.degree, cell.at[0], cell.inside ? lattice.per_radius : 0);
    Weights around = weights(lattice.degree, cell.at[1], lattice.points * R(1 / TURN));
    Weights along = weights(3, cell.at[2], lattice.per_radian);
    Found found = {{{0}}};
    // Planes take turns in the first place, so that the loop need not be unrolled to keep its weights in registers.
    _Pragma("unroll 1") for (int plane = 0; plane < lattice.planes; plane++) {
        real sums[3][4] = {{0}};
        UNROLLED (int ring = 0; ring <= lattice.degree; ring++) {
            real row[2][4] = {{0}};
            UNROLLED (int point = 0; point <= lattice.degree; point++) {
                quad node = nodes[cell.node + (ring * lattice.slabs + plane) * lattice.pitch + point];
                real values[4] = {node.x, node.y, node.z, node.w};
                UNROLLED (int n = 0; n < 8; n++) row[n / 4][n % 4] += values[n % 4] * around.of[n / 4][point];
            }
            UNROLLED (int n = 0; n < 12; n++) sums[n / 4][n % 4] += row[n / 8][n % 4] * across.of[n / 4 % 2][ring];
        }
        UNROLLED (int n = 0; n < 12; n++) found.of[n / 4][n % 4] += sums[n / 4][n % 4] * (lattice.planes > 1 ? along.of[0][0] : 1);
        UNROLLED (int n = 0; n < 4; n++) found.of[3][n] += lattice.planes > 1 ? sums[0][n] * along.of[1][0] : 0;
        UNROLLED (int n = 0; n < 6; n++) along.of[n / 3][n % 3] = along.of[n / 3][n % 3 + 1];
    }
    return found;
}

// Table 0 has B and the covariant components of b; table 1 has a, t, ι and F; table 2 has R and Z.
FUNCTION Found look_up(IN(quad) tables, int table, const real* place) {
    const Lattice lattice = LATTICE(SHAPE);
    return interpolate(lattice, tables + (size)table * SHAPE_NODES, locate(lattice, place[RADIUS], place[POLOIDAL], place[TOROIDAL]));
}

// The length of (x, y), and its angle in turns.
FUNCTION pair polar(real x, real y) { return make_pair(fmax(sqrt(x * x + y * y), R(1e-15)), atan2(y, x) * R(1 / TURN)); }

FUNCTION real pairs_of(real moment) {
    real pairs;
    COUNT_PAIRS(pairs, sqrt(moment));
    return pairs;
}

// A gyro-ring, and its present point.
typedef struct {
    int points;
    real fraction, size, axes[3], offset[2], radius;
    pair phase, turn;
} Ring;

FUNCTION Ring ring_of(real moment, const Found* metric) {
    real pairs = pairs_of(moment);
    pair first = turned(R(0.25) / pairs);
    Ring ring = {GYRATES ? 2 * (int)pairs : 1, GYRATES ? R(0.5) / pairs : 1, sqrt(moment) * RING_SIZE};
    FIND_AXES(ring, metric);
    ring.phase = make_pair(first.x, -first.y), ring.turn = times(first, first);
    return ring;
}

FUNCTION Cell next_point(Ring* ring, const real* place) {
    const Lattice lattice = LATTICE(MESH);
    if (!GYRATES) return locate(lattice, place[RADIUS], place[POLOIDAL], place[TOROIDAL]);
    ring->phase = times(ring->phase, ring->turn);
    FIND_OFFSET(*ring, place[RADIUS]);
    pair point = polar(ring->offset[0], ring->offset[1]);
    ring->radius = point.x;
    return locate(lattice, point.x, place[POLOIDAL] + point.y, place[TOROIDAL]);
}

FUNCTION real mixed(const real* values, const real* by) { return values[0] * by[0] + values[1] * by[1] + values[2] * by[2] + values[3] * by[3]; }

// A gyro-averaged potential.
typedef struct {
    real value, lag, gradient[3];
} Felt;

FUNCTION void gather(const real* place, real moment, const Found* metric, GLOBAL const quad* potentials, Felt* felt) {
    const Lattice lattice = LATTICE(MESH);
    Ring ring = ring_of(moment, metric);
    Weights along = along_mesh(locate(lattice, 0, 0, place[TOROIDAL]).at[2]);
    real sums[POTENTIALS][8] = {{0}};
    _Pragma("unroll 1") for (int point = 0; point < ring.points; point++) {
        Cell cell = next_point(&ring, place);
        UNROLLED (int which = 0; which < POTENTIALS; which++) {
            Found found = interpolate(lattice, potentials + (size)which * NODES, cell);
            real terms[8] = {mixed(found.of[0], along.of[0]), mixed(found.of[1], along.of[0]), mixed(found.of[2], along.of[0]),
                mixed(found.of[0], along.of[1])};
            if (GYRATES) FIND_TERMS(terms, ring, place[RADIUS], terms);
            UNROLLED (int n = 0; n < (GYRATES ? 8 : 4); n++) sums[which][n] += terms[n] * ring.fraction;
        }
    }
    UNROLLED (int which = 0; which < POTENTIALS; which++) {
        Felt at_centre = {sums[which][0], 0, {sums[which][1], sums[which][2], sums[which][3]}};
        felt[which] = at_centre;
        if (GYRATES) AVERAGE(felt[which], ring, metric, sums[which]);
    }
}

// With `pulls_back`, it first makes the marker's v∥ and weight the true ones.
FUNCTION Motion motion(real* place, real moment, real volume, bool pulls_back, bool with_field, IN(quad) tables,
        IN(real) potentials) {
    const Felt nothing = {0, 0, {0, 0, 0}};
    Felt felt[3] = {nothing, nothing, nothing};
    Found metric = look_up(tables, 1, place);
    if (with_field) gather(place, moment, &metric, (GLOBAL const quad*)potentials, felt);
    Found table = look_up(tables, 0, place);
    if (POTENTIALS > 1 && pulls_back) {
        PULL_BACK(place, moment, volume, table, metric, felt);
        felt[HAMILTONIAN] = nothing;
    }
    Motion found;
    MOVE(found, place, moment, volume, table, metric, felt);
    return found;
}

#if CYLINDRICAL

FUNCTION void next_place(Stage stage, const real* start, const real* place, const real* rates, IN(quad) tables, real* total,
        real* next) {
    Found began = look_up(tables, 2, start), here = look_up(tables, 2, place);
    real goal[2], rate[2];
    CYLINDRICAL_RATES(rate, rates, here);
    UNROLLED (int part = 0; part < 2; part++) {
        goal[part] = advance(stage, began.of[0][part], rate[part], total + part);
        next[part] = rates[part] * stage.to_next + start[part];
    }
    next[RADIUS] = limited(fmax(next[RADIUS], start[RADIUS] * R(0.5)), INNERMOST, OUTERMOST);
    _Pragma("unroll 1") for (int n = 0; n < NEWTON_STEPS; n++) {
        Found at = look_up(tables, 2, next);
        real stepped[2];
        NEWTON(stepped, goal, next[RADIUS], at);
        pair moved = polar(stepped[0], stepped[1]);
        next[RADIUS] = limited(moved.x, INNERMOST, OUTERMOST), next[POLOIDAL] += moved.y;
    }
}

#else

FUNCTION void next_place(Stage stage, const real* start, const real* place, const real* rates, IN(quad) tables, real* total,
        real* next) {
    if (start[RADIUS] < AXIS) {
        pair angle = turned(place[POLOIDAL] - start[POLOIDAL]);
        real rate[2];
        CARTESIAN_RATES(rate, rates, place[RADIUS], angle);
        pair moved = polar(advance(stage, start[RADIUS], rate[0], total + RADIUS), advance(stage, 0, rate[1], total + POLOIDAL));
        next[RADIUS] = moved.x, next[POLOIDAL] = start[POLOIDAL] + moved.y;
    } else {
        UNROLLED (int part = 0; part < TOROIDAL; part++) next[part] = advance(stage, start[part], rates[part], total + part);
    }
}

#endif

FUNCTION void patch(const real* at, int row, real* shares) {
    Weights across = weights(MESH_DEGREE, at[0], 0), around = weights(MESH_DEGREE, at[1], 0), along = along_mesh(at[2]);
    real factor = row == 0 ? across.of[0][0] : row == 1 ? across.of[0][1] : row == 2 ? across.of[0][2] : across.of[0][3];
    UNROLLED (int n = 0; n < 4 * PATCH; n++) shares[n] = factor * around.of[0][n / 4] * along.of[0][n % 4];
}

FUNCTION void spread(const real* place, real moment, IN(quad) tables, Sink sink) {
    Found metric = look_up(tables, 1, place);
    Ring ring = ring_of(moment, &metric);
    real charge = place[WEIGHT] * RELATIVE_CHARGE * ring.fraction, sources[2] = {charge, charge * place[VELOCITY]};
    _Pragma("unroll 1") for (int point = 0; point < ring.points; point++) {
        Cell cell = next_point(&ring, place);
        add_point(sink, cell.node, cell.at, sources);
    }
}

FUNCTION uint bin_of(const real* place, real moment) {
    uint ring = limited((place[RADIUS] - INNER) * MESH_PER_RADIUS, 0, CELLS - 1), points = GYRATES ? pairs_of(moment) - 1 : 0;
    return (points * CELLS + ring) * SECTORS + (uint)limited((place[POLOIDAL] + R(0.5)) * SECTORS, 0, SECTORS - 1);
}
