// Each argument plants one bug. A comment names the line that its finding must have.
#include <pthread.h>

#include <atomic>
#include <climits>
#include <cstdlib>
#include <cstdio>
#include <cstring>
#include <string>
#include <vector>

int counter;
std::atomic<bool> counted;

void Fill(int* values, int count) {
  for (int i = 0; i <= count; i++) values[i] = i;  // fill
}

int* Make() { return new int[64]; }  // make

int Next(int index) { return index + 1; }  // next

void* Count(void*) {
  counter = 1;  // count
  counted.store(true, std::memory_order_relaxed);
  return nullptr;
}

void Race() {
  pthread_t thread;
  pthread_create(&thread, nullptr, Count, nullptr);
  while (!counted.load(std::memory_order_relaxed)) continue;
  counter = 2;
  pthread_join(thread, nullptr);
}

void Grow() { (new std::vector<int>)->resize(9); }  // grow

void Name() { (new std::string)->assign(99, 'x'); }  // name

void Print(char* text = nullptr) { asprintf(&text, "%d", counter); }  // print

int Load(void* address) { return *static_cast<int*>(address); }  // load

void Plant(const char* bug) {
  int* made = Make();
  delete[] made;
  if (!strcmp(bug, "overflow")) Fill(Make(), 64);
  if (!strcmp(bug, "copy")) memcpy(malloc(2), bug, strlen(bug));  // copy
  if (!strcmp(bug, "freed")) counter = made[1];                   // freed
  if (!strcmp(bug, "twice")) delete[] made;                       // twice
  if (!strcmp(bug, "null")) Fill(nullptr, 1);
  if (!strcmp(bug, "sum")) Next(INT_MAX);
  if (!strcmp(bug, "shift")) counter = 1 << (strlen(bug) * 8);  // shift
  if (!strcmp(bug, "load")) Load(std::vector<char>(8).data() + 1);
  if (!strcmp(bug, "say")) puts("going on"), fflush(stdout);
  if (!strcmp(bug, "race")) Race();
  for (int i = 0; i < 10 && !strcmp(bug, "leak"); i++) Make();
  for (int i = 0; i < 10 && !strcmp(bug, "library"); i++) Grow(), Name(), Print();
}

int main(int argc, char** argv) {
  for (int i = 1; i < argc; i++) Plant(argv[i]);
}
