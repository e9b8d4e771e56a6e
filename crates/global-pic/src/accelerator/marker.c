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

typedef struct {
    real value, drive, inverse_temperature;
} Maxwellian;

// ln P and −d ln P/dr, from a cubic in each of `cells`, of which `scale` fill a unit of r. Beyond them it follows its tangent.
FUNCTION pair tabulated(TABLE real* cubics, int cells, real start, real scale, real radius) {
    real place = (radius - start) * scale, inside = limited(place, 0, cells);
    int cell = (int)limited(place, 0, cells - 1);
    pair cubic = polynomial(cubics + 4 * cell, 4, inside - cell);
    return make_pair(cubic.x + cubic.y * (place - inside), -cubic.y * scale);
}

FUNCTION Maxwellian maxwellian(real radius, real energy) {
    Maxwellian found;
    MAXWELLIAN(found, radius, energy);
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
