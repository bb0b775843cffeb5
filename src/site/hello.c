#include <omp.h>
#include <stdio.h>

int main(void) {
  int on_host = 1, sum = 0;
#pragma omp target map(tofrom : on_host, sum)
  {
    on_host = omp_is_initial_device();
    for (int i = 1; i <= 10; i++) sum += i;
  }
  printf("RESULT ran_on_host=%d check=%s\n", on_host != 0, sum == 55 ? "pass" : "fail");
  return sum != 55;
}
