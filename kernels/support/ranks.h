// What a test needs of MPI. ranks.cpp has these, and a main that starts MPI.
#pragma once

int this_rank();

// Waits until every rank has given its value.
int sum_over_ranks(int value);

int count_ranks();
