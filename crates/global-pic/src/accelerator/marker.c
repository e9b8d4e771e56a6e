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
    real value, drive, inverse_temperature;
} Maxwellian;

FUNCTION real held_exp(real x) { return exp(limited(x, -32, 32)); }

// ln P and the gradient that drives. `envelope` is 0 if it is uniform, 1 for tanh and 2 for a flat background.
FUNCTION pair formula(int envelope, real width, real gradient, real logarithm, real radius) {
    real offset = radius - REFERENCE_RADIUS, depth = offset, drive = 1, x = offset * (1 / width);
    if (envelope == 1) {
        real power = held_exp(2 * x), tangent = (power - 1) / (power + 1);
        depth = tangent * width, drive = 1 - tangent * tangent;
    } else if (envelope == 2) {
        depth = 0, drive = held_exp(-(x * x) * (x * x) * (x * x));
    }
    return make_pair(logarithm - depth * gradient, drive * gradient);
}

// The same from a cubic for ln P in each of `cells`, of which `scale` fill a unit of r. Beyond them it follows its tangent.
FUNCTION pair tabulated(TABLE real* cubics, int cells, real start, real scale, real radius) {
    real place = (radius - start) * scale, inside = limited(place, 0, cells);
    int cell = (int)limited(place, 0, cells - 1);
    pair cubic = polynomial(cubics + 4 * cell, 4, inside - cell);
    return make_pair(cubic.x + cubic.y * (place - inside), -cubic.y * scale);
}

FUNCTION Maxwellian maxwellian(real radius, real energy) {
    pair density = DENSITY_AT(radius), heat = TEMPERATURE_AT(radius);
    real inverse_temperature = held_exp(-heat.x), reduced = energy * inverse_temperature;
    Maxwellian found = {held_exp(density.x - R(1.5) * heat.x - reduced), (reduced - R(1.5)) * heat.y + density.y, inverse_temperature};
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
