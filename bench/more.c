// The kernels of examples/more, each tuned on its own. Most take only sizes that are multiples of their tiles.

#include "vectors.h"

void attention(long heads, long n, long d, const float query[heads][n][d], const float key[heads][n][d],
               const float value[heads][n][d], float mixed[heads][n][d]) {
    float scale = 1 / sqrtf(d);
#pragma omp parallel for
    for (long h = 0; h < heads; h++) {
        _Alignas(64) float keys[n / COLUMNS][d][COLUMNS], values[n][d], weight[ROWS][n];
        for (long j = 0; j < n; j++)
            for (long p = 0; p < d; p++)
                keys[j / COLUMNS][p][j % COLUMNS] = key[h][j][p] * scale;
        memcpy(values, value[h], sizeof values);
        for (long i = 0; i < n; i += ROWS) {
            long rows = min(ROWS, n - i);
            float inverse[ROWS];
            for (long j = 0; j < n; j += COLUMNS)
                multiply_tile(rows, COLUMNS, d, query[h][i], d, keys[j / COLUMNS][0], COLUMNS, &weight[0][j], n);
            for (long r = 0; r < rows; r++) {
                float peak = weight[r][0], total = 0;
                for (long j = 0; j < n; j++)
                    peak = fmaxf(peak, weight[r][j]);
#pragma omp simd reduction(+ : total)
                for (long j = 0; j < n; j++)
                    total += weight[r][j] = expf(weight[r][j] - peak);
                inverse[r] = 1 / total;
            }
            for (long p = 0; p < d; p += COLUMNS)
                multiply_tile(rows, d - p, n, weight[0], n, &values[0][p], d, &mixed[h][i][p], d);
            for (long r = 0; r < rows; r++)
                for (long p = 0; p < d; p++)
                    mixed[h][i + r][p] *= inverse[r];
        }
    }
}

void column_sums(long m, long n, const float a[m][n], float *sums) {
    memset(sums, 0, n * sizeof *sums);
#pragma omp parallel for reduction(+ : sums[:n])
    for (long i = 0; i < m; i += 4)
#pragma omp simd
        for (long j = 0; j < n; j++)
            sums[j] += a[i][j] + a[i + 1][j] + a[i + 2][j] + a[i + 3][j];
}

void convolution(long channels, long filters, long m, long n, const float image[channels][m][n],
                 const float weight[filters][channels][3][3], const float *bias,
                 float features[filters][m - 2][n - 2]) {
    enum { GROUP = VECTORS == 4 ? 8 : 4, WIDE = 2 };
#pragma omp parallel for
    for (long y = 0; y < m - 2; y++)
        for (long x = 0; x < n - 2; x += WIDE * LANES)
            for (long f = 0; f < filters; f += GROUP) {
                floats total[GROUP][WIDE] = {0};
                for (long c = 0; c < channels; c++)
                    for (long dy = 0; dy < 3; dy++)
                        UNROLLED for (long dx = 0; dx < 3; dx++)
                            UNROLLED for (long g = 0; g < GROUP; g++)
                                UNROLLED for (long v = 0; v < WIDE; v++)
                                    total[g][v] +=
                                        weight[f + g][c][dy][dx] * ((const floats *)&image[c][y + dy][x + dx])[v];
                UNROLLED for (long g = 0; g < GROUP; g++)
                    UNROLLED for (long v = 0; v < WIDE; v++) {
                        floats sum = total[g][v] + bias[f + g];
                        ((floats *)&features[f + g][y][x])[v] = (floats)((picks)sum & (sum > 0));
                    }
            }
}

void gather(long n, const float *restrict table, const int32_t *restrict index, float *restrict found) {
#pragma omp parallel for simd
    for (long i = 0; i < n; i++)
        found[i] = table[index[i]];
}

// GCC makes one instruction of a dot product of unsigned by signed bytes where there is VNNI, and else of 16-bit words.
#ifdef __AVX512VNNI__
typedef uint8_t left_factor;
typedef int8_t right_factor;
enum { OFFSET = 128, TALL = 4 };
#else
typedef int16_t left_factor, right_factor;
enum { OFFSET = 0, TALL = 2 };
#endif

void int8_matmul(long m, long n, long k, const int8_t x[m][k], const int8_t weight[n][k], int32_t y[m][n]) {
    enum { PANEL = 128, WIDE = 4 };
#pragma omp parallel for
    for (long first = 0; first < n; first += PANEL) {
        _Alignas(64) right_factor right[PANEL][k];
        _Alignas(64) left_factor left[TALL][k];
        int32_t excess[PANEL] = {0};
        for (long j = 0; j < PANEL; j++)
            for (long p = 0; p < k; p++)
                excess[j] += right[j][p] = weight[first + j][p];
        for (long i = 0; i < m; i += TALL) {
            for (long r = 0; r < TALL; r++)
                for (long p = 0; p < k; p++)
                    left[r][p] = x[i + r][p] + OFFSET;
            for (long j = 0; j < PANEL; j += WIDE) {
                int32_t total[TALL][WIDE] = {0};
                for (long p = 0; p < (k & -64); p++)
                    UNROLLED for (long r = 0; r < TALL; r++)
                        UNROLLED for (long v = 0; v < WIDE; v++)
                            total[r][v] += left[r][p] * right[j + v][p];
                UNROLLED for (long r = 0; r < TALL; r++)
                    UNROLLED for (long v = 0; v < WIDE; v++)
                        y[i + r][first + j + v] = total[r][v] - OFFSET * excess[j + v];
            }
        }
    }
}

void layer_norm(long m, long n, const float x[restrict m][n], const float *restrict gain, const float *restrict bias,
                float y[restrict m][n]) {
#pragma omp parallel for
    for (long i = 0; i < m; i++) {
        float total = 0, squares = 0;
        for (long j = 0; j < n; j++)
            total += x[i][j], squares += x[i][j] * x[i][j];
        float mean = total / n, scale = 1 / sqrtf(squares / n - mean * mean + 1e-5f);
#pragma omp simd
        for (long j = 0; j < n; j++)
            y[i][j] = (x[i][j] - mean) * scale * gain[j] + bias[j];
    }
}

void normals(long n, const float u[restrict n][3], const float v[restrict n][3], float normal[restrict n][3]) {
#pragma omp parallel for simd
    for (long i = 0; i < n; i++) {
        float x = u[i][1] * v[i][2] - u[i][2] * v[i][1];
        float y = u[i][2] * v[i][0] - u[i][0] * v[i][2];
        float z = u[i][0] * v[i][1] - u[i][1] * v[i][0];
        float inverse = 1 / sqrtf(x * x + y * y + z * z);
        normal[i][0] = x * inverse, normal[i][1] = y * inverse, normal[i][2] = z * inverse;
    }
}

void stencil3d(long nz, long ny, long nx, const float u[nz][ny][nx], float laplacian[nz][ny][nx]) {
#pragma omp parallel for
    for (long z = 0; z < nz; z++)
        for (long y = 0; y < ny; y++) {
            float *row = laplacian[z][y];
            if (z == 0 || z == nz - 1 || y == 0 || y == ny - 1) {
                memset(row, 0, nx * sizeof *row);
                continue;
            }
            // Whole rows keep the vectors aligned. Their two ends are put right afterwards.
            const float *middle = &u[0][0][0] + (z * ny + y) * nx;
#pragma omp simd
            for (long x = 0; x < nx; x++)
                row[x] = u[z - 1][y][x] + u[z + 1][y][x] + middle[x - nx] + middle[x + nx] + middle[x - 1] +
                         middle[x + 1] - 6 * middle[x];
            row[0] = row[nx - 1] = 0;
        }
}

// Each round interleaves the rows of the upper half with those of the lower.
static inline void transpose_square(const float *from, long from_step, float *to, long to_step) {
    floats rows[LANES], next[LANES];
    picks low;
    UNROLLED for (int r = 0; r < LANES; r++)
        rows[r] = *(const floats *)(from + r * from_step), low[r] = r / 2 + r % 2 * LANES;
    UNROLLED for (int round = 0; round < __builtin_ctz(LANES); round++) {
        UNROLLED for (int r = 0; r < LANES; r++)
            next[r] = __builtin_shuffle(rows[r / 2], rows[r / 2 + LANES / 2], low + r % 2 * (LANES / 2));
        UNROLLED for (int r = 0; r < LANES; r++)
            rows[r] = next[r];
    }
    UNROLLED for (int r = 0; r < LANES; r++)
        *(floats *)(to + r * to_step) = rows[r];
}

void transpose(long m, long n, const float a[m][n], float b[n][m]) {
    enum { TALL = 256, WIDE = 64 };
#pragma omp parallel for collapse(2)
    for (long left = 0; left < n; left += WIDE)
        for (long top = 0; top < m; top += TALL)
            for (long i = top; i < min(top + TALL, m); i += LANES)
                for (long j = left; j < min(left + WIDE, n); j += LANES) {
                    long row = min(i, m - LANES), column = min(j, n - LANES);
                    transpose_square(&a[row][column], n, &b[column][row], m);
                }
}

// Each step waits for a division, so several systems go together.
void tridiagonal(long m, long n, const double lower[m][n], const double diagonal[m][n], const double upper[m][n],
                 const double right[m][n], double x[restrict m][n]) {
    enum { GROUP = 4 };
#pragma omp parallel for
    for (long s = 0; s < m; s += GROUP) {
        double ratio[n][GROUP], forward[n][GROUP], last_ratio[GROUP] = {0}, last[GROUP] = {0};
        for (long i = 0; i < n; i++) {
            // The next group's rows lie end to end.
            long ahead = (s + GROUP) * n + i * GROUP;
            __builtin_prefetch(*lower + ahead), __builtin_prefetch(*diagonal + ahead);
            __builtin_prefetch(*upper + ahead), __builtin_prefetch(*right + ahead);
            __builtin_prefetch(*x + s * n + i * GROUP, 1);
            UNROLLED for (long g = 0; g < GROUP; g++) {
                double inverse = 1 / (diagonal[s + g][i] - lower[s + g][i] * last_ratio[g]);
                ratio[i][g] = last_ratio[g] = upper[s + g][i] * inverse;
                forward[i][g] = last[g] = (right[s + g][i] - lower[s + g][i] * last[g]) * inverse;
            }
        }
        memset(last, 0, sizeof last);
        for (long i = n - 1; i >= 0; i--)
            UNROLLED for (long g = 0; g < GROUP; g++)
                x[s + g][i] = last[g] = forward[i][g] - ratio[i][g] * last[g];
    }
}
