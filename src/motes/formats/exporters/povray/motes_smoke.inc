// Motes_Smoke(Take, System): a medium that scatters the scene's light and shadows itself.
// Lower Motes_Smoke_Step if it shows bands, or raise it to trace sooner.

#include "motes.inc"

#ifndef (Motes_Smoke_Step) #declare Motes_Smoke_Step = 3; #end

#macro Motes_Smoke(Motes_Take, Motes_System)
  Motes_Open(Motes_Take, Motes_System)
  #if (strlen(Motes_Grid_File))
    // Smoke of one colour needs one grid and not four, and traces that much sooner.
    #local Light = (Motes_Grid_Plain ? Motes_Grid_Tint * Motes_Grid_Density : Motes_Grid_Light);
    #local Light = Light * (Motes_Tone_Mapped ? 0.75 : 1);
    object {
      Motes_Grid_Hull
      pigment { rgbt 1 }
      interior {
        media {
          scattering { 1, 0.8 * Light extinction 0 }
          emission Motes_Ambient * Light
          #if (Motes_Grid_Plain)
            absorption Motes_Grid_Density
            density { Motes_Channel(3, 1) }
          #else
            density { Motes_Colors() }
          #end
          Motes_Sampling(Motes_Smoke_Step)
        }
        #if (!Motes_Grid_Plain)
          media { absorption Motes_Grid_Density density { Motes_Channel(3, 1) } }
        #end
      }
      hollow
    }
  #end
#end
