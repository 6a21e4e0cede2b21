// The fountain by hand: one array per component, OpenMP, and births that fill the holes of the dead.
#include <math.h>
#include <stdint.h>
#include <string.h>

enum { CAPACITY = 1100048, CHUNK = 2048, GROUP = 64, CHUNKS = CAPACITY / CHUNK + 1 };
enum { X, Y, Z, VX, VY, VZ, AGE, LIFETIME, COLUMNS };

static _Alignas(64) float state[COLUMNS][CAPACITY];
static int dead[CHUNKS][CHUNK], deaths[CHUNKS], holes[CAPACITY], live;
static uint32_t draws;

static inline float draw(uint32_t bits) {
    bits = (bits ^ bits >> 16) * 0x7feb352du;
    bits = (bits ^ bits >> 15) * 0x846ca68bu;
    return (int)((bits ^ bits >> 16) >> 8) * 0x1p-24f;
}

static void move(int chunk, int start, int stop) {
    const float dt = 1.0f / 60, kept = 1 - 0.3f * dt;
    _Alignas(64) uint8_t is_dead[CHUNK] = {0};
#pragma omp simd
    for (int i = start; i < stop; i++) {
        float vx = state[VX][i] * kept, vz = state[VZ][i] * kept;
        float vy = (state[VY][i] - 9.81f * dt) * kept;
        float y = state[Y][i] + vy * dt, rebound = y < 0 ? -0.5f : 1.0f;
        state[X][i] += vx * dt, state[Y][i] = y * rebound, state[Z][i] += vz * dt;
        state[VX][i] = vx, state[VY][i] = vy * rebound, state[VZ][i] = vz;
        state[AGE][i] += dt;
    }
#pragma omp simd
    for (int i = start; i < stop; i++) is_dead[i - start] = state[AGE][i] >= state[LIFETIME][i];
    int found = 0;
    for (int first = 0; first < CHUNK; first += GROUP) {
        uint64_t bits = 0, eight;
        for (int n = 0; n < GROUP; n += 8) {
            memcpy(&eight, is_dead + first + n, 8);
            bits |= (eight * 0x0102040810204080u >> 56) << n;
        }
        for (; bits; bits &= bits - 1) dead[chunk][found++] = start + first + __builtin_ctzll(bits);
    }
    deaths[chunk] = found;
}

static void give_birth(int row, uint32_t bits) {
    float height = 1 - draw(bits) * (1 - 0.9396926f), radius = sqrtf(1 - height * height);
    float angle = 6.2831853f * draw(bits + 1), speed = 4 + 4 * draw(bits + 2);
    state[X][row] = state[Y][row] = state[Z][row] = state[AGE][row] = 0;
    state[VX][row] = speed * radius * cosf(angle);
    state[VY][row] = speed * height;
    state[VZ][row] = speed * radius * sinf(angle);
    state[LIFETIME][row] = 1.5f + draw(bits + 3);
}

int step(int births, int threads) {
    int chunks = (live + CHUNK - 1) / CHUNK, spare = 0;
#pragma omp parallel for num_threads(threads) schedule(static)
    for (int n = 0; n < chunks; n++) move(n, n * CHUNK, n + 1 < chunks ? (n + 1) * CHUNK : live);
    for (int n = 0; n < chunks; spare += deaths[n++])
        memcpy(holes + spare, dead[n], deaths[n] * sizeof(int));
    for (; spare > births; spare--, live--)
        for (int c = 0; c < COLUMNS; c++) state[c][holes[spare - 1]] = state[c][live - 1];
    while (spare < births) holes[spare++] = live++;
#pragma omp parallel for num_threads(threads) schedule(static)
    for (int n = 0; n < births; n++) give_birth(holes[n], draws + 4 * n);
    draws += 4 * births;
    return live;
}
