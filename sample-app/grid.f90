module grid
  implicit none
  integer, parameter :: width = 64, height = 48

contains

  ! A cold plate with a hot stripe down its middle.
  subroutine start(heat)
    real, intent(out) :: heat(width, height)

    heat = 0
    heat(width / 2, :) = 100
  end subroutine

end module
