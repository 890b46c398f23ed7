% Every order-5 square whose central 3 x 3 block is odd, searched as in gecode_all.mzn. Run with -a.
include "gecode_all.mzn";
constraint forall(i, j in 2..4)(x[i, j] in {2 * k - 1 | k in 1..13});
