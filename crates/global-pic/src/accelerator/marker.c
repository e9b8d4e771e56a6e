// What the kernels of both meshes share. A mesh defines `motion`, `next_place`, `spread`, `patch` and `bin_of`.

// A marker's value in an array of blocks with this many rows.
#define AT(rows, marker, part) (((size)((marker) / BLOCK) * (rows) + (part)) * BLOCK + (marker) % BLOCK)
// A work-group takes CHUNK × GROUP markers in a row.
#define MARKER(turn) ((GROUP_INDEX * CHUNK + (turn)) * GROUP + LANE)

typedef struct {
    real rates[MOVING];
    // w Ṙ₀·∇⟨φ⟩, from streaming and from the magnetic drifts.
    real power[2];
    real outflow, background, energy, speed, field;
} Motion;

// As in stage.rs.
typedef struct {
    uint first, last;
    real to_next, to_end;
} Stage;

FUNCTION real advance(Stage stage, real start, real rate, real* total) {
    if (SUMMED) {
        *total = rate * stage.to_end + (stage.first ? start : *total);
        if (stage.last) return *total;
    }
    return rate * stage.to_next + start;
}

// As in maxwellian.rs.
typedef struct {
    real value, drive, coldness;
} Maxwellian;

FUNCTION real held_exp(real x) { return exp(limited(x, -32, 32)); }

// ln P and the gradient that drives. `envelope` is 0 if it is uniform, 1 for tanh and 2 for a flat background.
FUNCTION pair profile(int envelope, real width, real gradient, real logarithm, real offset) {
    real depth = offset, drive = 1, x = offset * (1 / width);
    if (envelope == 1) {
        real power = held_exp(2 * x), bend = (power - 1) / (power + 1);
        depth = bend * width, drive = 1 - bend * bend;
    } else if (envelope == 2) {
        depth = 0, drive = held_exp(-(x * x) * (x * x) * (x * x));
    }
    return make_pair(logarithm - depth * gradient, drive * gradient);
}

FUNCTION Maxwellian maxwellian(real radius, real energy) {
    real offset = radius - REFERENCE_RADIUS;
    pair density = profile(DENSITY_ENVELOPE, DENSITY_WIDTH, DENSITY_GRADIENT, DENSITY_LOGARITHM, offset);
    pair heat = profile(TEMPERATURE_ENVELOPE, TEMPERATURE_WIDTH, TEMPERATURE_GRADIENT, TEMPERATURE_LOGARITHM, offset);
    real coldness = held_exp(-heat.x), reduced = energy * coldness;
    Maxwellian found = {held_exp(density.x - R(1.5) * heat.x - reduced), (reduced - R(1.5)) * heat.y + density.y, coldness};
    return found;
}

// Where a work-group adds its charge.
typedef struct {
    GLOBAL real* mesh;
    // For tiles: the line that each slot holds, plus one, and its values.
    LOCAL uint* tags;
    LOCAL real* lines;
    // For binning: the points in each node's bin, and what is kept of them.
    GLOBAL uint* filled;
    GLOBAL real* bins;
} Sink;

// Deposits one point, which is `at` these PLACES fractions of the cell of `node`, with a weight for each moment.
FUNCTION void add_point(Sink sink, uint node, const real* at, const real* weights);
