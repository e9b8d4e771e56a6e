// Fourier transforms in a work-group's memory, of LANES lines side by side. A line is [point][lane].

// An item has one lane, and takes every (GROUP/LANES)-th of `count` tasks there.
#define OWN (LANE % LANES)
#define EACH(name, count)                                                                  \
    IN_FLIGHT (uint name##_taken = 0, name = LANE % GROUP / LANES; name##_taken < (count); \
            name##_taken += GROUP / LANES, name += GROUP / LANES)                          \
        if ((count) % (GROUP / LANES) == 0 || name < (count))

FUNCTION pair conjugate(pair a) { return make_pair(a.x, -a.y); }

// exp(2 pi i n/points) from its table, or for an analysis its conjugate.
FUNCTION pair root_of(TABLE real* roots, int n, bool analysis) {
    pair root = ((TABLE pair*)roots)[n];
    return analysis ? conjugate(root) : root;
}

// The transform of `radix` values that lie `stride` apart.
FUNCTION void butterfly(pair* values, int radix, int stride, TABLE real* roots, int points, bool analysis) {
    if (radix == 2) {
        pair sum = plus(values[0], 1, values[stride]);
        values[stride] = plus(values[0], -1, values[stride]), values[0] = sum;
    } else if (radix == 4) {
        pair even = plus(values[0], 1, values[2 * stride]), odd = plus(values[stride], 1, values[3 * stride]);
        pair near = plus(values[0], -1, values[2 * stride]), far = plus(values[stride], -1, values[3 * stride]);
        far = analysis ? make_pair(far.y, -far.x) : make_pair(-far.y, far.x);
        values[0] = plus(even, 1, odd), values[2 * stride] = plus(even, -1, odd);
        values[stride] = plus(near, 1, far), values[3 * stride] = plus(near, -1, far);
    } else if (radix > 1) {
        // Values n and radix − n meet conjugate roots.
        pair first = values[0], sums[3], differences[3];
        UNROLLED (int n = 1; n <= radix / 2; n++) {
            sums[n] = plus(values[n * stride], 1, values[(radix - n) * stride]);
            differences[n] = plus(values[n * stride], -1, values[(radix - n) * stride]);
            values[0] = plus(values[0], 1, sums[n]);
        }
        UNROLLED (int k = 1; k <= radix / 2; k++) {
            pair even = first, odd = make_pair(R(0), R(0));
            UNROLLED (int n = 1; n <= radix / 2; n++) {
                pair root = root_of(roots, n * k % radix * (points / radix), analysis);
                even = plus(even, root.x, sums[n]), odd = plus(odd, root.y, differences[n]);
            }
            values[k * stride] = make_pair(even.x - odd.y, even.y + odd.x);
            values[(radix - k) * stride] = make_pair(even.x + odd.y, even.y - odd.x);
        }
    }
}

// One radix of Cooley and Tukey's scheme, with twiddles that advance by `rate` roots from one value to the next.
FUNCTION void twiddled(pair* values, int radix, int stride, int rate, bool plain, TABLE real* roots, int points, bool analysis) {
    if (!analysis) butterfly(values, radix, stride, roots, points, false);
    UNROLLED (int n = 1; n < radix; n++) {
        if (!plain) values[n * stride] = times(values[n * stride], root_of(roots, n * rate, analysis));
    }
    if (analysis) butterfly(values, radix, stride, roots, points, true);
}

// Two radices in registers, on values that lie `span` apart, for `count` lines. All items of a group call it.
FUNCTION void fft_pass(LOCAL pair* lines, int count, TABLE real* roots, int points, int outer, int inner, int span, bool analysis) {
    int radix = outer * inner, blocks = points / (radix * span);
    EACH(task, count * points / radix) {
        int offset = task % span;
        LOCAL pair* first = lines + (task / span * radix * span + offset) * LANES + OWN;
        pair values[16];
        UNROLLED (int n = 0; n < radix; n++) values[n] = first[n * span * LANES];
        UNROLLED (int turn = 0; turn < 2; turn++) {
            if (turn == analysis) {
                UNROLLED (int n = 0; n < inner; n++) {
                    twiddled(values + n, outer, inner, (n * span + offset) * blocks, span == 1 && n == 0, roots, points, analysis);
                }
            } else {
                UNROLLED (int n = 0; n < outer; n++) twiddled(values + n * inner, inner, 1, offset * blocks * outer, span == 1, roots, points, analysis);
            }
        }
        UNROLLED (int n = 0; n < radix; n++) first[n * span * LANES] = values[n];
    }
    SYNC();
}
