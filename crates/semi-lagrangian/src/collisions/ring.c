// The passes of ring.rs for one μ, which is `node` of the grid's and `own` of the rank's. An item takes all w of one point.
// `sums` and `made` are [r][φ][polynomial][χ]. A ring's `tables` are rows along χ, which start where these macros say.

#define ROW(first, index) tables[(size)ring * RING_TABLES + ((first) + (index)) * ANGLES + point]
#define MAXWELLIAN(speed) ROW(0, speed)
#define HERMITE_AT(speed, degree) ROW(SPEEDS, (speed) * HERMITE + (degree))
#define ACROSS(node) ROW(SPEEDS * (1 + HERMITE), node)
#define LAGUERRE_AT(node, degree) ROW(SPEEDS * (1 + HERMITE) + NODES, (node) * LAGUERRE + (degree))
#define ENERGY(axis) ROW(SPEEDS * (1 + HERMITE) + NODES * (1 + LAGUERRE), axis)
#define LINK(speed) ROW(SPEEDS * (1 + HERMITE) + NODES * (1 + LAGUERRE) + 2, own * SPEEDS + (speed))
#define VALUE(speed) values[(size)ring * BLOCK + ((size)(speed) * PLANES + plane) * PITCH + point]
#define SUM(array, n) array[(((size)ring * PLANES + plane) * COUNT + (n)) * ANGLES + point]
#define POINT_OF_ITEM                                      \
    if (ITEM >= (size)RINGS * PLANES * ANGLES) return;     \
    int point = ITEM % ANGLES, plane = ITEM / ANGLES % PLANES, ring = ITEM / ANGLES / PLANES; \
    double rows[HERMITE] = {0}
#define EACH_DEGREE UNROLLED (int degree = 0; degree < HERMITE; degree++)
#define EACH_POLYNOMIAL UNROLLED (int n = 0; n < COUNT; n++)
#define PROJECT(array) EACH_POLYNOMIAL SUM(array, n) += weight * rows[(int)DEGREES[2 * n]] * LAGUERRE_AT(node, (int)DEGREES[2 * n + 1])
#define EXPAND(array) EACH_POLYNOMIAL rows[(int)DEGREES[2 * n]] += SUM(array, n) * LAGUERRE_AT(node, (int)DEGREES[2 * n + 1]) * ACROSS(node)

KERNEL void measure(IN(real) values, IN(double) tables, uint node, double weight, OUT(double) sums) {
    POINT_OF_ITEM;
    for (int speed = 0; speed < SPEEDS; speed++) EACH_DEGREE rows[degree] += VALUE(speed) * HERMITE_AT(speed, degree);
    PROJECT(sums);
}

KERNEL void diffuse(OUT(real) values, IN(double) tables, uint node, uint own, double weight, double time, IN(double) sums,
        OUT(double) made) {
    POINT_OF_ITEM;
    EXPAND(sums);
    double change[SPEEDS], pivots[SPEEDS], below = 0, pivot = 0, carried = 0, lower = 0;
    for (int speed = -1; speed < SPEEDS; speed++) {
        double upper = 0;
        if (speed + 1 < SPEEDS) {
            upper = VALUE(speed + 1) / MAXWELLIAN(speed + 1);
            EACH_DEGREE upper -= rows[degree] * HERMITE_AT(speed + 1, degree);
        }
        if (speed >= 0) {
            double link = 0.5 * time * LINK(speed), flow = 2 * link * (upper - lower);
            pivots[speed] = pivot = 1 / (MAXWELLIAN(speed) + below * (1 - below * pivot) + link);
            change[speed] = (carried + flow) * pivot;
            carried = link * change[speed] - flow, below = link;
        }
        lower = upper;
    }
    EACH_DEGREE rows[degree] = 0;
    carried = 0;
    for (int speed = SPEEDS - 1; speed >= 0; speed--) {
        carried = change[speed] + 0.5 * time * LINK(speed) * pivots[speed] * carried;
        VALUE(speed) += carried * MAXWELLIAN(speed);
        EACH_DEGREE rows[degree] += carried * MAXWELLIAN(speed) * HERMITE_AT(speed, degree);
    }
    PROJECT(made);
}

// Takes off `made` what the species gets from the `other` one, whose `sums` these are.
KERNEL void exchange(IN(double) changes, uint other, IN(double) sums, OUT(double) made) {
    POINT_OF_ITEM;
    for (int row = 0; row < COUNT; row++) {
        double change = 0;
        EACH_POLYNOMIAL change += changes[((ring * COUNT + row) * SPECIES + other) * COUNT + n] * SUM(sums, n);
        SUM(made, row) -= change;
    }
}

FUNCTION void without_energy(double* sums, double a, double b) {
    double along = (a * sums[2] + b * sums[3]) / (a * a + b * b);
    sums[2] -= a * along, sums[3] -= b * along;
}

// Leaves in `made` what is to be added to the sums.
KERNEL void relax(IN(double) tables, IN(double) relaxations, IN(double) sums, OUT(double) made) {
    POINT_OF_ITEM;
    double before[COUNT], change[COUNT] = {0};
    EACH_POLYNOMIAL before[n] = SUM(sums, n);
    without_energy(before, ENERGY(0), ENERGY(1));
    UNROLLED (int n = 0; n < COUNT * COUNT; n++) change[n / COUNT] += relaxations[ring * COUNT * COUNT + n] * before[n % COUNT];
    without_energy(change, ENERGY(0), ENERGY(1));
    EACH_POLYNOMIAL SUM(made, n) = change[n] - SUM(made, n);
}

KERNEL void restore(OUT(real) values, IN(double) tables, uint node, IN(double) made) {
    POINT_OF_ITEM;
    EXPAND(made);
    for (int speed = 0; speed < SPEEDS; speed++) {
        double change = 0;
        EACH_DEGREE change += rows[degree] * HERMITE_AT(speed, degree);
        VALUE(speed) += change * MAXWELLIAN(speed);
    }
}
