// The collisions of collisions.rs. A work-group takes one z of one mode, and an item all cells of one part and speed.
//
// `locals` has, for one z or for each, what diffusion in speed takes, and then each exchange's shape, weighted shape and two
// weights. `norms` has three for each z.

#define EXCHANGES (PARTNERS * PARTNERS * 3)
#define EXCHANGE(index) (local_table + SPECIES * SPEEDS * SPEEDS + (index) * (2 * SPEEDS + 2))
#define ROW(cell, row) table[((cell) * SPEEDS * ROWS) + (row) * WIDTH]
#define EACH_CELL(name) _Pragma("unroll 8") for (int name = 0; name < MOST_CELLS; name++) if (name < cells)
#define COLUMN_OF_TASK                                                                                  \
    uint speed = task % SPEEDS, part = task / SPEEDS % 4, species = task / (4 * SPEEDS);                \
    Place place = place_at(z, species, speed);                                                          \
    size first = mode * MODE_VALUES + value_at(place) + part * place.stride;                            \
    GLOBAL const real* table = rows + ROWS * (place.start + speed / WIDTH * WIDTH) + speed % WIDTH;     \
    GLOBAL const real* own_shapes = shapes + (size)mode * SHAPES * POINTS + shape_at(place);            \
    real column[MOST_CELLS]

// Solves for the scattering in pitch, in place.
FUNCTION void scatter(real* column, GLOBAL const real* table, int cells, int odd) {
    real carried = 0;
    EACH_CELL(cell) column[cell] = carried = (carried * ROW(cell, BELOW + odd) + column[cell]) * ROW(cell, PIVOT + odd);
    _Pragma("unroll 8") for (int cell = MOST_CELLS - 1; cell >= 0; cell--) {
        if (cell < cells) column[cell] = carried = carried * ROW(cell, ABOVE + odd) + column[cell];
    }
}

// The shapes in ξ, with their gyro-averages, of the kinds that a parity has: the momentum along the field, or the energy and
// the momentum across it.
FUNCTION pair kinds_of(GLOBAL const real* table, GLOBAL const real* shapes, uint stride, real wavenumber, int cell, int odd) {
    real ring = shapes[cell * SPEEDS];
    return odd ? make_pair(ring * ROW(cell, COSINE), R(0)) : make_pair(ring, shapes[stride + cell * SPEEDS] * ROW(cell, SINE) * wavenumber);
}

// Sets `after` to what collisions make of `solution` less `collided`, and `collided` to that change.
KERNEL void collide_cells(IN(real) solution, OUT(real) collided, OUT(real) scattered, OUT(real) after, IN(real) shapes,
        IN(real) rows, IN(real) locals, IN(real) norms, IN(real) wavenumbers) {
    SHARED real by_speed[SPECIES * 6 * SPEEDS], moments[2 * EXCHANGES + 1];
    uint mode = GROUP_INDEX / NODES, z = GROUP_INDEX % NODES;
    int cells = CELLS[z];
    real wavenumber = wavenumbers[GROUP_INDEX];
    GLOBAL const real* local_table = locals + (LOCALS > 1 ? z : 0) * (SPECIES * SPEEDS * SPEEDS + EXCHANGES * (2 * SPEEDS + 2));
    for (uint task = LANE; task < SPECIES * 4 * SPEEDS; task += GROUP) {
        COLUMN_OF_TASK;
        pair sums = ZERO;
        EACH_CELL(cell) {
            column[cell] = solution[first + cell * SPEEDS] - collided[first + cell * SPEEDS];
            if (PARTNERS > 0) sums = plus(sums, column[cell] * ROW(cell, EXTENT), kinds_of(table, own_shapes, place.stride, wavenumber, cell, part / 2));
        }
        LOCAL real* own = by_speed + (species * 6 + part % 2) * SPEEDS + speed;
        own[(part / 2 ? 0 : 2) * SPEEDS] = sums.x;
        if (part < 2) own[4 * SPEEDS] = sums.y;
        scatter(column, table, cells, part / 2);
        EACH_CELL(cell) scattered[first + cell * SPEEDS] = column[cell];
    }
    SYNC();
    for (int task = LANE; task < 2 * EXCHANGES; task += GROUP) {
        int kind = task / 2 % 3, species = task / 6 / SPECIES;
        real sum = 0;
        for (int speed = 0; speed < SPEEDS; speed++) {
            sum += EXCHANGE(task / 2)[SPEEDS + speed] * by_speed[((species * 3 + kind) * 2 + task % 2) * SPEEDS + speed];
        }
        moments[task] = sum * norms[3 * z + kind];
    }
    SYNC();
    for (uint task = LANE; task < SPECIES * 4 * SPEEDS; task += GROUP) {
        COLUMN_OF_TASK;
        real before[MOST_CELLS], amplitudes[2] = {0, 0};
        EACH_CELL(cell) {
            GLOBAL const real* speeds = scattered + first + cell * SPEEDS - speed;
            real taken = fmin(ROW(cell, AROUND) * (wavenumber * wavenumber), CAP) * speeds[speed];
            _Pragma("unroll 8") for (int from = 0; from < SPEEDS; from++) taken += local_table[(species * SPEEDS + from) * SPEEDS + speed] * speeds[from];
            before[cell] = solution[first + cell * SPEEDS] - collided[first + cell * SPEEDS];
            column[cell] = before[cell] - taken;
        }
        scatter(column, table, cells, part / 2);
        UNROLLED (int n = 0; n < 2 * PARTNERS; n++) {
            int kind = part / 2 ? 0 : 1 + n % 2, own = (species * PARTNERS + n / 2) * 3 + kind, reverse = (n / 2 * PARTNERS + species) * 3 + kind;
            GLOBAL const real* exchange = EXCHANGE(own);
            amplitudes[n % 2] += exchange[speed] * (exchange[2 * SPEEDS] * moments[2 * own + part % 2] + exchange[2 * SPEEDS + 1] * moments[2 * reverse + part % 2]);
        }
        EACH_CELL(cell) {
            if (PARTNERS > 0) column[cell] += overlap(make_pair(amplitudes[0], amplitudes[1]), kinds_of(table, own_shapes, place.stride, wavenumber, cell, part / 2));
            after[first + cell * SPEEDS] = column[cell], collided[first + cell * SPEEDS] = column[cell] - before[cell];
        }
    }
}
