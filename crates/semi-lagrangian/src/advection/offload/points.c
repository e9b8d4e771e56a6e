// Kernels that work along χ, or take one point to an item.

#define POINT_OF_ITEM                                                               \
    if (ITEM >= (size)RINGS * SPEEDS * PLANES * ANGLES) return;                     \
    int point = ITEM % ANGLES, plane = ITEM / ANGLES % PLANES, speed = ITEM / ANGLES / PLANES % SPEEDS, ring = ITEM / ANGLES / PLANES / SPEEDS
#define ROW_START(row) AT((row) / (SPEEDS * PLANES), 0, (row) % (SPEEDS * PLANES), 0)
#define EACH_VALUE for (int n = LANE, point = n % ANGLES; n < TOGETHER * ANGLES; n += GROUP, point = n % ANGLES)
#define ROW ((size)GROUP_INDEX * TOGETHER + n / ANGLES)

// A work-group turns TOGETHER rows into coefficients, as `Cubic::around` does. If `shifting`, it then interpolates them.
KERNEL void around(OUT(real) from, OUT(real) to, uint shifting, IN(uint) cells, IN(quad) weights) {
    SHARED real rows[2][TOGETHER * ANGLES];
    const size count = (size)RINGS * SPEEDS * PLANES;
    EACH_VALUE rows[0][n] = ROW < count ? from[ROW_START(ROW) + point] : 0;
    SYNC();
    UNROLLED (int pass = 0; pass < 4 * SPLINE; pass++) {
        LOCAL real* old = rows[pass % 2];
        EACH_VALUE {
            real sides = old[n - point + (point + ANGLES - (1 << pass)) % ANGLES] + old[n - point + (point + (1 << pass)) % ANGLES];
            rows[1 - pass % 2][n] = sides * PASSES[2 * pass] + old[n] * PASSES[2 * pass + 1];
        }
        SYNC();
    }
    EACH_VALUE {
        if (ROW >= count) break;
        real value = rows[0][n];
        if (shifting) {
            // A ring whose field lines do not turn has no cell.
            uint cell = cells[ROW / PLANES * (NODES + 1)];
            if (cell >= ANGLES) continue;
            quad by = weights[ROW / PLANES * NODES];
            real four[4] = {by.x, by.y, by.z, by.w};
            value = 0;
            UNROLLED (int k = 0; k < 4; k++) value += four[k] * rows[0][n - point + (point + cell + ANGLES - 1 + k) % ANGLES];
        }
        to[ROW_START(ROW) + point] = value;
    }
}

KERNEL void follow_lines(IN(real) fitted, OUT(real) values, IN(uint) cells, IN(quad) weights) {
    POINT_OF_ITEM;
    GLOBAL const uint* own = cells + (ring * SPEEDS + speed) * (NODES + 1);
    real sum = 0;
    UNROLLED (int node = 0; node < NODES; node++) {
        quad by = weights[(ring * SPEEDS + speed) * NODES + node];
        real four[4] = {by.x, by.y, by.z, by.w};
        GLOBAL const real* row = fitted + AT(ring, speed, (own[NODES] + plane + node) % PLANES, 0);
        UNROLLED (int k = 0; k < 4; k++) sum += four[k] * row[(point + own[node] + ANGLES - 1 + k) % ANGLES];
    }
    values[AT(ring, speed, plane, point)] = sum;
}

// The four points around a foot along one axis. Beyond the end of an axis that is not periodic, a foot is put on it.
typedef struct {
    int index[4];
    real weights[4];
} Foot;

FUNCTION Foot foot(int place, real moved, int count, bool periodic) {
    Foot found;
    moved = periodic ? moved : limited(moved, -place, count - 1 - place);
    real cell = place + floor(moved);
    int first = limited(periodic ? cell - floor((cell + R(0.5)) * (R(1) / count)) * count : cell, 0, count - 1);
    cubic(moved - floor(moved), found.weights);
    UNROLLED (int n = 0; n < 4; n++) found.index[n] = periodic ? (first + n - 1 + count) % count : mirrored(first + n - 1, count);
    return found;
}

FUNCTION real in_plane(IN(real) fitted, Foot radial, int speed, int plane, Foot poloidal) {
    real sum = 0;
    UNROLLED (int ring = 0; ring < 4; ring++) {
        real row = 0;
        UNROLLED (int n = 0; n < 4; n++) row += poloidal.weights[n] * fitted[AT(radial.index[ring], speed, plane, poloidal.index[n])];
        sum += radial.weights[ring] * row;
    }
    return sum;
}

// The advection of plane.rs.
KERNEL void drift(IN(real) fitted, OUT(real) values, IN(real) terms, IN(real) forces, real time) {
    POINT_OF_ITEM;
    int below = max(ring - 1, 0), above = min(ring + 1, RINGS - 1);
    real square = VELOCITY(speed) * VELOCITY(speed), moves[2];
#define DRIFT(ring, point, which) drift_of(terms, forces, ring, plane, point, which, square)
    UNROLLED (int which = 0; which < 2; which++) {
        real outward = DRIFT(ring, point, RADIAL) * (DRIFT(above, point, which) - DRIFT(below, point, which)) / (above - below);
        real sideways = DRIFT(ring, point, POLOIDAL) * (DRIFT(ring, point + 1, which) - DRIFT(ring, point - 1, which)) * R(0.5);
        moves[which] = R(0.5) * time * time * (outward + sideways) - time * DRIFT(ring, point, which);
    }
    values[AT(ring, speed, plane, point)] = in_plane(fitted, foot(ring, moves[0], RINGS, false), speed, plane, foot(point, moves[1], ANGLES, true));
}

// A work-group corrects one plane, as `conserve` of plane.rs does.
KERNEL void conserve(IN(real) before, OUT(real) values, IN(real) forces) {
    SHARED double scratch[GROUP];
    int plane = GROUP_INDEX % PLANES, speed = GROUP_INDEX / PLANES;
    double sums[5] = {0, 0, 0, 0, 0};
    for (int n = LANE; n < RINGS * ANGLES; n += GROUP) {
        int ring = n / ANGLES, point = n % ANGLES;
        real area = (INNER + ring * RADIAL_SPACING) * (ring % (RINGS - 1) == 0 ? R(0.5) : 1), level = FORCE(POTENTIAL);
        real change = (values[AT(ring, speed, plane, point)] - before[AT(ring, speed, plane, point)]) * area;
        sums[0] += change, sums[1] += change * level;
        sums[2] += fabs(change), sums[3] += fabs(change) * level, sums[4] += fabs(change) * level * level;
    }
    UNROLLED (int n = 0; n < 5; n++) sums[n] = group_sum(scratch, sums[n]);
    double ratio = sums[2] > 0 ? sums[3] / sums[2] : 0, pivot = sums[4] - ratio * sums[3];
    double linear = pivot > 1e-9 * sums[4] ? (ratio * sums[0] - sums[1]) / pivot : 0;
    real steady = sums[2] > 0 ? -sums[0] / sums[2] - ratio * linear : 0;
    for (int n = LANE; n < RINGS * ANGLES; n += GROUP) {
        int ring = n / ANGLES, point = n % ANGLES;
        size place = AT(ring, speed, plane, point);
        values[place] += fabs(values[place] - before[place]) * (FORCE(POTENTIAL) * (real)linear + steady);
    }
}

// χ̇, φ̇, ẇ and ṙ. `streaming` has each ring's φ̇/w and χ̇/w.
FUNCTION void speeds_at(IN(real) terms, IN(real) forces, IN(pair) streaming, int ring, int speed, int plane, int point,
        real* speeds) {
    real velocity = VELOCITY(speed), square = velocity * velocity, rates[3];
    acceleration(terms, forces, ring, plane, point, rates);
    speeds[0] = DRIFT(ring, point, POLOIDAL) + velocity * streaming[ring].y, speeds[1] = velocity * streaming[ring].x;
    speeds[2] = rates[2] * square + rates[1] * velocity + rates[0], speeds[3] = DRIFT(ring, point, RADIAL);
}

// The advection of unsplit.rs.
KERNEL void advect(IN(real) fitted, OUT(real) values, IN(real) terms, IN(real) forces, real time, IN(pair) streaming) {
    POINT_OF_ITEM;
    int below = max(ring - 1, 0), above = min(ring + 1, RINGS - 1);
    real speeds[4], moves[4], sides[2][4];
    speeds_at(terms, forces, streaming, ring, speed, plane, point, speeds);
    UNROLLED (int n = 0; n < 4; n++) moves[n] = -time * speeds[n];
    UNROLLED (int axis = 0; axis < 4; axis++) {
        UNROLLED (int way = -1; way < 2; way += 2) {
            speeds_at(terms, forces, streaming, axis < 3 ? ring : way < 0 ? below : above, speed + way * (axis == 2),
                (plane + PLANES + way * (axis == 1)) % PLANES, point + way * (axis == 0), sides[way > 0]);
        }
        UNROLLED (int n = 0; n < 4; n++) moves[n] += (sides[1][n] - sides[0][n]) * speeds[axis] * (R(0.5) * time * time / (axis < 3 ? 2 : above - below));
    }
    Foot poloidal = foot(point, moves[0], ANGLES, true), toroidal = foot(plane, moves[1], PLANES, true);
    Foot parallel = foot(speed, moves[2], SPEEDS, false), radial = foot(ring, moves[3], RINGS, false);
    real sum = 0;
    _Pragma("unroll 1") for (int turn = 0; turn < 4; turn++) {
        UNROLLED (int n = 0; n < 4; n++) sum += parallel.weights[0] * toroidal.weights[n] * in_plane(fitted, radial, parallel.index[0], toroidal.index[n], poloidal);
        UNROLLED (int n = 0; n < 3; n++) parallel.weights[n] = parallel.weights[n + 1], parallel.index[n] = parallel.index[n + 1];
    }
    values[AT(ring, speed, plane, point)] = sum;
}

KERNEL void scale(IN(real) from, OUT(real) to, real factor) {
    if (ITEM < AT(RINGS, 0, 0, 0)) to[ITEM] = factor * from[ITEM];
}

// The sums over the planes of budget.rs, as [r][w][χ][sum].
KERNEL void sum_planes(IN(real) values, IN(real) tables, IN(real) forces, OUT(double) sums) {
    if (ITEM >= (size)RINGS * SPEEDS * ANGLES) return;
    int point = ITEM % ANGLES, speed = ITEM / ANGLES % SPEEDS, ring = ITEM / ANGLES / SPEEDS;
    double own[4] = {0, 0, 0, 0};
    for (int plane = 0; plane < PLANES; plane++) {
        double value = values[AT(ring, speed, plane, point)], whole = value + TABLED(speed, EQUILIBRIUM);
        own[0] += value, own[1] += value * FORCE(RADIAL), own[2] += value * value, own[3] -= whole == 0 ? 0 : whole * log(fabs(whole));
    }
    UNROLLED (int n = 0; n < 4; n++) sums[4 * ITEM + n] = own[n];
}
