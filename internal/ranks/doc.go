// Package ranks runs a command as several processes, through a launcher such as
// mpirun, and keeps what each of them does apart. It knows nothing of tests.
//
// A launcher starts the same program for every rank. That program is the shim: a
// copy of cordon which learns its rank from the launcher's variables, and then
// runs the command that was left for that rank.
//
//	launcher → a shim for each rank → that rank's own command
//
// A [Group] and its shims talk through files in one folder, since a shim need not
// be a descendant of cordon, or even on its machine: under srun it is neither.
// A rank has an order, which the group writes, and an output and an end, which
// its shim writes.
package ranks
