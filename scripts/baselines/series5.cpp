// Speed baseline: counts the order-5 magic squares on one thread and prints 275305224.
// Build: g++ -O3 -march=native -std=c++17 series5.cpp -o series5
// A line is a bitmask of five numbers with the magic sum (a "series"). The search picks an
// unordered set of rows, then of columns, then pairs of diagonals; see docs/internals/series.md.
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <vector>
#ifdef __AVX2__
#include <immintrin.h>
#endif

using Mask = uint32_t;
using Word = uint64_t;
constexpr Mask ALL = (1 << 25) - 1, TOP = 1 << 24;
constexpr int SERIES = 1394, WORDS = 22, MOST = 256;  // a row set has at most 229 transversals

static std::vector<Mask> series;
static Word meets_once[SERIES][WORDS], disjoint[SERIES][WORDS], holding[25][WORDS], allowed[WORDS];
static Mask rows[5], mirror_of_first;
alignas(32) static Mask transversal[MOST];
static bool may_be_column[MOST];
static int transversals;
static Word classes;  // under the 32 moves that keep rows, columns and diagonals

static Mask complement(Mask line) {
  Mask out = 0;
  for (int v = 0; v < 25; v++)
    if (line >> v & 1) out |= TOP >> v;
  return out;
}

static Mask line_through(const Mask* lines, Mask number) {
  Mask out = 0;
  for (int i = 0; i < 5; i++) out |= lines[i] & -Mask((lines[i] & number) != 0);
  return out;
}

// One bit for each of eight transversals: does it hold the number v?
static unsigned char eight_holding(int block, int v) {
#ifdef __AVX2__
  __m256i lines = _mm256_load_si256(reinterpret_cast<__m256i*>(transversal) + block);
  return _mm256_movemask_ps(_mm256_castsi256_ps(_mm256_slli_epi32(lines, 31 - v)));
#else
  unsigned char out = 0;
  for (int i = 0; i < 8; i++) out |= (transversal[8 * block + i] >> v & 1) << i;
  return out;
#endif
}

template <int W> struct Set {
  Word w[W];
  Set operator&(const Set& other) const {
    Set out;
    for (int k = 0; k < W; k++) out.w[k] = w[k] & other.w[k];
    return out;
  }
};
#define EACH(set, i)                                \
  for (int k_ = 0; k_ < W; k_++)                    \
    for (Word x_ = (set).w[k_]; x_; x_ &= x_ - 1)   \
      if (int i = k_ * 64 + __builtin_ctzll(x_); true)

template <int W> static void add_columns() {
  static Set<W> once[64 * W], apart[64 * W], has[25];
  const Mask* t = transversal;
  Set<W> usable{}, present{};
  int blocks = (transversals + 7) / 8;
  for (int i = transversals; i < blocks * 8; i++) transversal[i] = 0;
  for (int i = 0; i < transversals; i++) {
    usable.w[i >> 6] |= Word(may_be_column[i]) << (i & 63);
    present.w[i >> 6] |= Word(1) << (i & 63);
  }
  for (int v = 0; v < 25; v++)
    for (int b = 0; b < blocks; b++) reinterpret_cast<unsigned char*>(&has[v])[b] = eight_holding(b, v);
  EACH(usable, i) {
    Set<W> one{}, two{};
    Mask rest = t[i];
    for (int q = 0; q < 5; q++, rest &= rest - 1)
      for (int k = 0; k < W; k++) {
        Word x = has[__builtin_ctz(rest)].w[k];
        two.w[k] |= one.w[k] & x;
        one.w[k] |= x;
      }
    for (int k = 0; k < W; k++) {
      apart[i].w[k] = ~one.w[k] & usable.w[k];
      once[i].w[k] = one.w[k] & ~two.w[k] & present.w[k];
    }
  }
  bool tie = rows[0] == mirror_of_first || rows[1] == mirror_of_first;
  Set<W> firsts = usable & has[24];
  EACH(firsts, a) {
    Mask left_a = ALL ^ t[a];
    Set<W> seconds = apart[a] & has[__builtin_ctz(left_a)];
    EACH(seconds, b) {
      Mask left_b = left_a ^ t[b];
      Set<W> apart_b = apart[a] & apart[b], once_b = once[a] & once[b];
      Set<W> thirds = apart_b & has[31 - __builtin_clz(left_b)];
      int weight = tie || t[a] == mirror_of_first || t[b] == mirror_of_first ? 1 : 2;
      EACH(thirds, c) {
        Mask left_c = left_b ^ t[c];
        Set<W> fourths = apart_b & apart[c] & has[__builtin_ctz(left_c)];
        EACH(fourths, d) {
          Set<W> crossing = once_b & once[c] & once[d];
          int found = 0;
          for (int k = 0; k < W; k++) found += __builtin_popcountll(crossing.w[k]);
          if (found < 2) continue;
          Mask diagonal[120], columns[5] = {t[a], t[b], t[c], t[d], left_c ^ t[d]};
          found = 0;
          EACH(crossing, i) diagonal[found++] = t[i];
          for (int i = 1; i < found; i++)
            for (int j = 0; j < i; j++) {
              Mask p = diagonal[i], q = diagonal[j], centre = p & q;
              if (__builtin_popcount(centre) != 1) continue;
              // Both can be diagonals when their cells off the centre form rectangles.
              Mask row = rows[0] & centre ? rows[1] : rows[0];
              Mask corner = q & line_through(columns, p & row);
              classes += weight * ((p & line_through(columns, q & row) & line_through(rows, corner)) != 0);
            }
        }
      }
    }
  }
}

static void add_rows(int depth, Mask left, const Word* fitting, const Word* crossing) {
  if (depth == 4) {
    rows[4] = left;
    transversals = 0;
    for (int w = 0; w < WORDS; w++)
      for (Word x = crossing[w]; x; x &= x - 1) {
        int bit = __builtin_ctzll(x);
        may_be_column[transversals] = allowed[w] >> bit & 1;
        transversal[transversals++] = series[w * 64 + bit];
      }
    transversals <= 64 ? add_columns<1>() : transversals <= 128 ? add_columns<2>() : add_columns<4>();
    return;
  }
  const Word* lowest = holding[__builtin_ctz(left)];
  for (int w = 0; w < WORDS; w++)
    for (Word x = fitting[w] & lowest[w]; x; x &= x - 1) {
      int i = w * 64 + __builtin_ctzll(x);
      Word still_fitting[WORDS], still_crossing[WORDS];
      for (int k = 0; k < WORDS; k++) {
        still_fitting[k] = fitting[k] & disjoint[i][k];
        still_crossing[k] = crossing[k] & meets_once[i][k];
      }
      rows[depth] = series[i];
      add_rows(depth + 1, left ^ series[i], still_fitting, still_crossing);
    }
}

int main() {
  for (int a = 0; a < 25; a++)
    for (int b = a + 1; b < 25; b++)
      for (int c = b + 1; c < 25; c++)
        for (int d = c + 1; d < 25; d++)
          if (int e = 60 - a - b - c - d; e > d && e < 25)
            series.push_back(1 << a | 1 << b | 1 << c | 1 << d | 1 << e);
  for (int i = 0; i < SERIES; i++) {
    for (int j = 0; j < SERIES; j++) {
      int common = __builtin_popcount(series[i] & series[j]);
      disjoint[i][j >> 6] |= Word(common == 0) << (j & 63);
      meets_once[i][j >> 6] |= Word(common == 1) << (j & 63);
    }
    for (int v = 0; v < 25; v++) holding[v][i >> 6] |= Word(series[i] >> v & 1) << (i & 63);
  }
  // The first row outranks every other line and every line's complement, which removes
  // transposition and complementation.
  for (int i = 0; i < SERIES; i++) {
    Mask first = series[i];
    mirror_of_first = complement(first);
    if (!(first & TOP) || mirror_of_first > first) continue;
    std::memset(allowed, 0, sizeof allowed);
    for (int j = 0; j < SERIES; j++)
      allowed[j >> 6] |= Word(series[j] < first && complement(series[j]) <= first) << (j & 63);
    Word fitting[WORDS];
    for (int k = 0; k < WORDS; k++) fitting[k] = disjoint[i][k] & allowed[k];
    rows[0] = first;
    add_rows(1, ALL ^ first, fitting, meets_once[i]);
  }
  std::printf("%llu\n", 4ULL * classes);
}
