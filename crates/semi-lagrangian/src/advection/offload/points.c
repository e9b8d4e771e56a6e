// Kernels that work along χ, or take one point to an item.

#define POINT_OF_ITEM                                                               \
    if (ITEM >= (size)RINGS * SPEEDS * PLANES * ANGLES) return;                     \
    int point = ITEM % ANGLES, plane = ITEM / ANGLES % PLANES, speed = ITEM / ANGLES / PLANES % SPEEDS, ring = ITEM / ANGLES / PLANES / SPEEDS
#define ROW_START(row) AT((row) / (SPEEDS * PLANES), 0, (row) % (SPEEDS * PLANES), 0)
#define EACH_VALUE for (int n = LANE, point = n % ANGLES; n < TOGETHER * ANGLES; n += GROUP, point = n % ANGLES)
#define ROW ((size)GROUP_INDEX * TOGETHER + n / ANGLES)

// A work-group turns TOGETHER rows into coefficients, as `Cubic::around` does. If `shifting`, it then interpolates them.
// Else it takes away the part `damping` of their shortest waves, as hyperdiffusion.rs does.
KERNEL void around(OUT(real) from, OUT(real) to, uint shifting, real damping, IN(uint) cells, IN(quad) weights) {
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
        } else if (damping != 0) {
            real sides[4];
            UNROLLED (int k = 1; k < 4; k++) sides[k] = rows[0][n - point + (point + k) % ANGLES] + rows[0][n - point + (point + ANGLES - k) % ANGLES];
            value -= damping / 64 * (20 * value - 15 * sides[1] + 6 * sides[2] - sides[3]);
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

// The same across the rings, whose ghosts keep their own indices.
FUNCTION Foot radial_foot(int ring, real moved) {
    Foot found = foot(ring + 2, limited(moved, -ring - (CENTRAL_RINGS > 0), RINGS - 1 - ring), RINGS + 4, false);
    UNROLLED (int n = 0; n < 4; n++) found.index[n] -= 2;
    return found;
}

FUNCTION real in_plane(IN(real) fitted, Foot radial, int speed, int plane, Foot poloidal) {
    real sum = 0;
    UNROLLED (int place = 0; place < 4; place++) {
        int ring = radial.index[place];
        bool turned = CENTRAL_RINGS > 0 && ring < 0, flipped = CLOSED_WALLS && !turned && (ring < 0 || ring >= RINGS);
        GLOBAL const real* values = fitted + AT(turned ? -1 - ring : mirrored(ring, RINGS), speed, plane, 0);
        real row = 0;
        UNROLLED (int n = 0; n < 4; n++) {
            int point = turned ? poloidal.index[n] + HALF_TURN : flipped ? ANGLES - poloidal.index[n] : poloidal.index[n];
            row += poloidal.weights[n] * values[point < ANGLES ? point : point - ANGLES];
        }
        sum += radial.weights[place] * row;
    }
    return sum;
}

// `close_walls` of walls.rs. An item takes the lines at χ and at −χ.
KERNEL void close_walls(OUT(real) fitted) {
    if (ITEM >= (size)SPEEDS * PLANES * ANGLES) return;
    int point = ITEM % ANGLES, plane = ITEM / ANGLES % PLANES, speed = ITEM / ANGLES / PLANES, flipped = (ANGLES - point) % ANGLES;
    if (flipped <= point) return;
    for (int outer = CENTRAL_RINGS > 0; outer < 2; outer++) {
        int ring = outer * (RINGS - 1);
        real odd = R(0.5) * (fitted[AT(ring, speed, plane, point)] - fitted[AT(ring, speed, plane, flipped)]);
        for (int depth = 0; depth < (SPLINE ? min(REACH, RINGS - 2) : 1); depth++, ring += 1 - 2 * outer, odd *= POLE) {
            fitted[AT(ring, speed, plane, point)] -= odd, fitted[AT(ring, speed, plane, flipped)] += odd;
        }
    }
}

// The rest of `fit_across_rings` of axis.rs. An item takes a line of constant χ on both sides of the axis.
KERNEL void join_axis(OUT(real) fitted) {
    if (ITEM >= (size)SPEEDS * PLANES * ANGLES) return;
    int point = ITEM % ANGLES, plane = ITEM / ANGLES % PLANES, speed = ITEM / ANGLES / PLANES, opposite = (point + HALF_TURN) % ANGLES;
    if (opposite < point) return;
    real near = fitted[AT(1, speed, plane, point)] - fitted[AT(0, speed, plane, opposite)];
    real far = fitted[AT(1, speed, plane, opposite)] - fitted[AT(0, speed, plane, point)];
    real scale = -POLE / (1 - POLE * POLE);
    for (int ring = 0; ring < REACH && ring < RINGS - 2; ring++, scale *= POLE) {
        fitted[AT(ring, speed, plane, point)] += scale * (near + POLE * far);
        if (opposite != point) fitted[AT(ring, speed, plane, opposite)] += scale * (far + POLE * near);
    }
}

// Its `straight_foot` on a central ring, and Taylor's series in r and χ on any other.
FUNCTION void plane_foot(int ring, real outward, real around, real* radial, real* poloidal) {
    real radius = ring + R(0.5), turn = around * ANGLE_SPACING;
    *radial -= outward, *poloidal -= around;
    if (ring >= CENTRAL_RINGS) return;
    real x = radius + *radial - R(0.5) * radius * turn * turn, y = *poloidal * radius * ANGLE_SPACING + R(0.5) * outward * turn;
    *radial = sqrt(x * x + y * y) - radius, *poloidal = atan2(y, x) / ANGLE_SPACING;
}

// The reflection of walls.rs.
FUNCTION void reflect(int ring, int point, real* outward, real* around) {
    real inside = limited(*outward, -ring - (CENTRAL_RINGS > 0), RINGS - 1 - ring);
    if (CLOSED_WALLS && inside != *outward) *outward = inside + (inside - *outward), *around = -2 * point - *around;
}

#define DRIFT(ring, point, which) drift_of(terms, forces, ring, plane, point, which, square)
#define LEVER(other) (ring < CENTRAL_RINGS ? ((other) + R(0.5)) / (ring + R(0.5)) : 1)

// The advection of plane.rs.
KERNEL void drift(IN(real) fitted, OUT(real) values, IN(real) terms, IN(real) forces, real time) {
    POINT_OF_ITEM;
    int below = max(ring - 1, 0), above = min(ring + 1, RINGS - 1);
    real square = VELOCITY(speed) * VELOCITY(speed), moves[2];
    UNROLLED (int which = 0; which < 2; which++) {
        real upper = DRIFT(above, point, which) * (which == POLOIDAL ? LEVER(above) : 1);
        real lower = DRIFT(below, point, which) * (which == POLOIDAL ? LEVER(below) : 1);
        real sideways = DRIFT(ring, point, POLOIDAL) * (DRIFT(ring, point + 1, which) - DRIFT(ring, point - 1, which)) * R(0.5);
        moves[which] = R(0.5) * time * time * (DRIFT(ring, point, RADIAL) * (upper - lower) / (above - below) + sideways);
    }
    plane_foot(ring, time * DRIFT(ring, point, RADIAL), time * DRIFT(ring, point, POLOIDAL), &moves[0], &moves[1]);
    reflect(ring, point, &moves[0], &moves[1]);
    values[AT(ring, speed, plane, point)] = in_plane(fitted, radial_foot(ring, moves[0]), speed, plane, foot(point, moves[1], ANGLES, true));
}

// χ̇ without streaming, φ̇, ẇ and ṙ. `streaming` has each ring's φ̇/w and χ̇/w.
FUNCTION void speeds_at(IN(real) terms, IN(real) forces, IN(pair) streaming, int ring, int speed, int plane, int point,
        real* speeds) {
    real velocity = VELOCITY(speed), square = velocity * velocity, rates[4];
    acceleration(terms, forces, ring, plane, point, rates);
    speeds[0] = DRIFT(ring, point, POLOIDAL), speeds[1] = velocity * streaming[ring].x;
    speeds[2] = accelerated(rates, velocity), speeds[3] = DRIFT(ring, point, RADIAL);
}

// The advection of unsplit.rs.
KERNEL void advect(IN(real) fitted, OUT(real) values, IN(real) terms, IN(real) forces, real time, IN(pair) streaming) {
    POINT_OF_ITEM;
    int below = max(ring - 1, 0), above = min(ring + 1, RINGS - 1);
    real speeds[4], moves[4] = {0, 0, 0, 0}, sides[2][4], velocity = VELOCITY(speed), turn = streaming[ring].y;
    speeds_at(terms, forces, streaming, ring, speed, plane, point, speeds);
    UNROLLED (int axis = 0; axis < 4; axis++) {
        UNROLLED (int way = -1; way < 2; way += 2) {
            int other = axis < 3 ? ring : way < 0 ? below : above;
            speeds_at(terms, forces, streaming, other, speed + way * (axis == 2), (plane + PLANES + way * (axis == 1)) % PLANES,
                point + way * (axis == 0), sides[way > 0]);
            if (axis == 3) sides[way > 0][0] *= LEVER(other);
        }
        real reach = (speeds[axis] + (axis == 0 ? velocity * turn : 0)) * (R(0.5) * time * time / (axis < 3 ? 2 : above - below));
        UNROLLED (int n = 0; n < 4; n++) moves[n] += (sides[1][n] - sides[0][n]) * reach;
    }
    moves[1] -= time * speeds[1], moves[2] -= time * speeds[2];
    plane_foot(ring, time * speeds[3], time * speeds[0], &moves[3], &moves[0]);
    real shear = (streaming[above].y - streaming[below].y) / (above - below);
    moves[0] += R(0.5) * time * time * (speeds[2] * VELOCITY_SPACING * turn + speeds[3] * velocity * shear) - time * velocity * turn;
    reflect(ring, point, &moves[3], &moves[0]);
    Foot poloidal = foot(point, moves[0], ANGLES, true), toroidal = foot(plane, moves[1], PLANES, true);
    Foot parallel = foot(speed, moves[2], SPEEDS, false), radial = radial_foot(ring, moves[3]);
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

KERNEL void add_to_planes(IN(real) changes, OUT(real) values) {
    POINT_OF_ITEM;
    values[AT(ring, speed, plane, point)] += changes[((size)ring * SPEEDS + speed) * ANGLES + point];
}

// The sums over the planes of means.rs, as [r][w][χ][sum].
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
