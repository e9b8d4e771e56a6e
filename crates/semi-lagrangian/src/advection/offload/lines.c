// An item takes a whole line along one AXIS, which is φ, w or r, and keeps its COUNT values in its group's memory.
// Each value is then read and written once, and neighbouring items are neighbours in χ.

#define OPEN_LINE                                                                                         \
    SHARED real all[COUNT * GROUP];                                                                       \
    LOCAL real* line = all + LANE;                                                                        \
    const int inner = AXIS == 0 ? SPEEDS : PLANES, outer = AXIS == 2 ? SPEEDS : RINGS;                    \
    const size stride = AXIS == 0 ? AT(0, 0, 1, 0) : AXIS == 1 ? AT(0, 1, 0, 0) : AT(1, 0, 0, 0);         \
    if (ITEM >= (size)outer * inner * ANGLES) return;                                                     \
    int point = ITEM % ANGLES, first = ITEM / ANGLES % inner, second = ITEM / ANGLES / inner;             \
    int plane = AXIS == 0 ? 0 : first, speed = AXIS == 0 ? first : AXIS == 1 ? 0 : second, ring = AXIS == 2 ? 0 : second; \
    GLOBAL real* own = values + AT(ring, speed, plane, point)
#define LINE(index) line[(index) * GROUP]
#define ALONG(index) _Pragma("unroll 8") for (int index = 0; index < COUNT; index++)

// The recursions of `Across` in cubic.rs. Each starts from a sum of some rows, which its table lists with their weights.
FUNCTION void prefilter(LOCAL real* line) {
    if (!SPLINE) return;
    real sum = 0;
    UNROLLED (int n = 0; n < UPWARD_COUNT; n += 2) sum += LINE((int)UPWARD[n]) * UPWARD[n + 1];
    ALONG(index) LINE(index) = sum = index > 0 ? sum * POLE + LINE(index) : sum;
    sum = 0;
    UNROLLED (int n = 0; n < DOWNWARD_COUNT; n += 2) sum += LINE((int)DOWNWARD[n]) * DOWNWARD[n + 1];
    ALONG(index) LINE(COUNT - 1 - index) = sum = index > 0 ? sum * POLE + LINE(COUNT - 1 - index) * (-6 * POLE) : sum;
}

KERNEL void filter(OUT(real) values) {
    OPEN_LINE;
    ALONG(index) LINE(index) = own[index * stride];
    prefilter(line);
    ALONG(index) own[index * stride] = LINE(index);
}

#if AXIS == 0

// The shift in φ of stream.rs.
KERNEL void shift_planes(OUT(real) values, IN(uint) cells, IN(quad) weights) {
    OPEN_LINE;
    ALONG(index) LINE(index) = own[index * stride];
    prefilter(line);
    uint cell = cells[(ring * SPEEDS + speed) * (NODES + 1) + 1];
    quad by = weights[(ring * SPEEDS + speed) * NODES + 1];
    real a = LINE(cell), b = LINE((cell + 1) % COUNT), c = LINE((cell + 2) % COUNT);
    cell = (cell + 3) % COUNT;
    ALONG(index) {
        real d = LINE(cell);
        own[index * stride] = a * by.x + b * by.y + c * by.z + d * by.w;
        a = b, b = c, c = d, cell = cell + 1 < COUNT ? cell + 1 : 0;
    }
}

#elif AXIS == 1

FUNCTION real kicked(real value, IN(real) tables, int ring, int speed, int point, const real* felt, const real* factors) {
    real rate = TABLED(speed, STEADY) + TABLED(speed, 0) * felt[0] + TABLED(speed, 1) * felt[1] + TABLED(speed, 2) * felt[2];
    real refill = factors[2] + factors[3] * VELOCITY(speed);
    value = rate * factors[1] + value * (speed == 0 || speed == SPEEDS - 1 ? factors[5] : factors[0]);
    return refill != 0 || factors[4] != 0 ? value + (TABLED(speed, EQUILIBRIUM) * refill + TABLED(speed, HEAT) * factors[4]) : value;
}

FUNCTION void add_powers(real* sums, real term, real velocity) {
    UNROLLED (int n = 0; n < POWERS; n++) sums[n] += term, term *= velocity;
}

// The work of column.rs. The kick is the stage's first or `later` one, and is `before` or `after` the advection, which takes `time`.
KERNEL void columns(OUT(real) values, IN(real) tables, IN(real) terms, IN(real) forces, IN(real) kicks,
        uint later, uint before, real time, uint after, uint powers, OUT(real) moments) {
    OPEN_LINE;
    real felt[3] = {FORCE(RADIAL), FORCE(POLOIDAL), FORCE(PARALLEL)}, rates[4], factors[6], sums[POWERS];
    UNROLLED (int n = 0; n < 6; n++) factors[n] = kicks[6 * (2 * ring + later) + n];
    UNROLLED (int n = 0; n < POWERS; n++) sums[n] = 0;
    acceleration(terms, forces, ring, plane, point, rates);
    UNROLLED (int n = 0; n < 4; n++) rates[n] *= -time;
    ALONG(index) {
        real value = own[index * stride];
        if (before) add_powers(sums, value, VELOCITY(index));
        LINE(index) = before ? kicked(value, tables, ring, index, point, felt, factors) : value;
    }
    if (time != 0) prefilter(line);
    for (int index = 0; index < COUNT; index++) {
        real value = LINE(index), velocity = VELOCITY(index);
        if (time != 0) {
            real midway = accelerated(rates, velocity) * (R(0.5) * VELOCITY_SPACING) + velocity;
            real moved = limited(accelerated(rates, midway), -index, COUNT - 1 - index), weights[4];
            cubic(moved - floor(moved), weights);
            value = 0;
            UNROLLED (int n = 0; n < 4; n++) value += weights[n] * LINE(mirrored(index + (int)floor(moved) + n - 1, COUNT));
        }
        if (after) value = kicked(value, tables, ring, index, point, felt, factors);
        if (before || after) own[index * stride] = value;
        if (!before) add_powers(sums, value, velocity);
    }
    UNROLLED (int n = 0; n < POWERS; n++) {
        if (n < (int)powers) moments[(((size)ring * powers + n) * PLANES + plane) * PITCH + point] = sums[n];
    }
}

#else

// The radial part of hyperdiffusion.rs.
KERNEL void damp(OUT(real) values, IN(pair) factors, real part) {
    OPEN_LINE;
    ALONG(index) LINE(index) = own[index * stride];
    real a = 0, b = 0, c = 0;
    ALONG(index) {
        real d = index + 3 < COUNT ? (LINE(index + 3) - LINE(index) + 3 * (LINE(index + 1) - LINE(index + 2))) * factors[index].x : 0;
        own[index * stride] = LINE(index) + (d - a + 3 * (b - c)) * part * factors[index].y;
        a = b, b = c, c = d;
    }
}

#endif
