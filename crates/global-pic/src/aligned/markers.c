// Markers on the field-aligned mesh, one to an item. It follows stencil.rs; orbit.rs prints FIND_RING and MOVE.

typedef struct {
    real gyroradius, tilt, span, gyroradius_by_angle, tilt_by_angle, span_by_angle, span_by_radius;
} Ring;

// Those of a pair of points, as [ring][side].
typedef struct {
    uint nodes[4];
    real around[4], outward, along, steepness, points[2], transform[2];
} Cells;

FUNCTION Cells locate(const real* place, Ring ring, real cosine, real sine) {
    Cells cells;
    real wanted = (ring.gyroradius * (ring.span * (sine * sine * R(0.5)) + cosine) + (place[RADIUS] - INNER)) * PER_SPACING;
    real across = limited(wanted, 0, CELLS), below = fmin(floor(across), R(CELLS - 1));
    real slab = limited(floor(place[TOROIDAL] * ALL_SLABS), FIRST_SLAB, FIRST_SLAB + SLABS - 1);
    cells.outward = across - below, cells.along = place[TOROIDAL] * ALL_SLABS - slab;
    cells.steepness = across == wanted ? PER_SPACING : 0;
    real centre = ring.tilt * (cosine * R(1 / TURN)) + place[POLOIDAL];
    real side = ring.span * (sine * R(1 / TURN)) * (1 - ring.span * cosine);
    uint row = (uint)below * RING_PITCH + ((uint)slab - FIRST_SLAB) * PITCH;
    UNROLLED (int upper = 0; upper < 2; upper++) {
        real lost = floor((CELLS - upper - below) * TAPER + R(0.5)) * GRANULE;
        real points = cells.points[upper] = fmax(OUTER_POINTS - lost, FEWEST_POINTS);
        cells.transform[upper] = 1 / polynomial(SAFETY_FACTOR, SAFETY_FACTOR_COUNT, (below + upper) * SPACING + INNER).x;
        real label = centre - place[TOROIDAL] * (1 / WEDGES) * cells.transform[upper];
        UNROLLED (int which = 0; which < 2; which++) {
            real turns = which ? label - side : label + side, column = (turns - floor(turns)) * points;
            cells.around[2 * upper + which] = column - floor(column);
            cells.nodes[2 * upper + which] = row + upper * RING_PITCH + (uint)limited(column, 0, points);
        }
    }
    return cells;
}

// The derivatives of ⟨φ⟩ with respect to r, χ and φ.
FUNCTION void gather(const real* place, Ring ring, GLOBAL const pair* potential, real* gradient) {
    const real share = R(0.5) / COSINES_COUNT;
    for (int n = 0; n < COSINES_COUNT; n++) {
        Cells cells = locate(place, ring, COSINES[n], SINES[n]);
        real values[2] = {0, 0}, by_chi[2] = {0, 0};
        UNROLLED (int cell = 0; cell < 4; cell++) {
            pair own = potential[cells.nodes[cell]], next = potential[cells.nodes[cell] + 1];
            real weight = (cell / 2 ? cells.outward : 1 - cells.outward) * share, around = cells.around[cell];
            real rise = own.y - own.x, next_rise = next.y - next.x, here = rise * cells.along + own.x;
            real change = next_rise * cells.along + next.x - here;
            real slope = change * weight * cells.points[cell / 2] * R(1 / TURN);
            values[cell / 2] += change * around + here, by_chi[cell % 2] += slope;
            gradient[2] += ((next_rise - rise) * around + rise) * weight * (ALL_SLABS * WEDGES * R(1 / TURN)) - slope * cells.transform[cell / 2];
        }
        real by_r = (values[1] - values[0]) * cells.steepness * share;
        real sum = by_chi[0] + by_chi[1], difference = (by_chi[0] - by_chi[1]) * SINES[n];
        gradient[0] += difference * ring.span_by_radius + by_r;
        gradient[1] += sum + (by_r * ring.gyroradius_by_angle + sum * ring.tilt_by_angle) * COSINES[n] + difference * ring.span_by_angle;
    }
}

FUNCTION Motion motion(real* place, real moment, real volume, bool pulls_back, bool with_field, IN(quad) tables,
        IN(real) potentials) {
    pair angle = turned(place[POLOIDAL]);
    real gradient[3] = {0, 0, 0};
    Ring ring;
    FIND_RING(ring, place, moment, angle);
    if (with_field) gather(place, ring, (GLOBAL const pair*)potentials, gradient);
    Motion found;
    MOVE(found, place, moment, volume, angle, gradient);
    return found;
}

FUNCTION void next_place(Stage stage, const real* start, const real* place, const real* rates, IN(quad) tables, real* total,
        real* next) {
    UNROLLED (int part = 0; part < TOROIDAL; part++) next[part] = advance(stage, start[part], rates[part], total + part);
}

FUNCTION void patch(const real* at, int row, real* shares) {
    UNROLLED (int n = 0; n < 4; n++) shares[n] = (n / 2 ? at[0] : 1 - at[0]) * (n % 2 ? at[1] : 1 - at[1]);
}

FUNCTION void spread(const real* place, real moment, IN(quad) tables, Sink sink) {
    pair angle = turned(place[POLOIDAL]);
    Ring ring;
    FIND_RING(ring, place, moment, angle);
    for (int n = 0; n < COSINES_COUNT; n++) {
        Cells cells = locate(place, ring, COSINES[n], SINES[n]);
        UNROLLED (int cell = 0; cell < 4; cell++) {
            real at[2] = {cells.around[cell], cells.along};
            real weight = place[WEIGHT] * (R(0.5) / COSINES_COUNT) * (cell / 2 ? cells.outward : 1 - cells.outward);
            add_point(sink, cells.nodes[cell], at, &weight);
        }
    }
}

FUNCTION uint bin_of(const real* place, real moment) {
    real label = place[POLOIDAL] - place[TOROIDAL] / (polynomial(SAFETY_FACTOR, SAFETY_FACTOR_COUNT, place[RADIUS]).x * WEDGES);
    uint ring = limited((place[RADIUS] - INNER) * PER_SPACING, 0, CELLS - 1);
    return ring * (BINS / CELLS) + (uint)limited((label - floor(label)) * (BINS / CELLS), 0, BINS / CELLS - 1);
}
