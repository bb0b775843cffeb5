program plate
  use grid
  use diffusion
  implicit none
  real :: heat(width, height)
  integer :: step

  call start(heat)
  do step = 1, 200
    call diffuse(heat, 0.25)
  end do

  print '(a, f8.1)', 'total heat:', sum(heat)
  if (abs(sum(heat) - 100 * height) > 1 .or. maxval(heat) > 10) error stop 'the heat is wrong'
end program
