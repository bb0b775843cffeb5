program hello
  use omp_lib
  implicit none
  integer :: on_host, total, i
  on_host = 1
  total = 0
  !$omp target map(tofrom: on_host, total)
  on_host = merge(1, 0, omp_is_initial_device())
  do i = 1, 10
    total = total + i
  end do
  !$omp end target
  print '(a,i0,2a)', 'RESULT ran_on_host=', on_host, ' check=', merge('pass', 'fail', total == 55)
end program
